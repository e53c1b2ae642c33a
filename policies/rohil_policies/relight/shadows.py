"""How much of one lamp reaches each point. All is worked out on maps that face the lamp."""

import cv2
import numpy as np
from scipy.linalg import null_space

COOKIE_PIXELS, COOKIE_PIXEL_M = 256, 0.001
"""What stands in the room: it repeats beyond this."""
MAP_PIXELS, MAP_PIXEL_M = 128, 0.0015
"""A view that is wider than this map takes coarser pixels."""
BIAS_PIXELS = 2
HAND_M = np.array([(x, y, z, 1) for x in (-0.025, 0.025) for y in (-0.1, 0.1) for z in (-0.11, -0.04)])
"""The corners of a Franka hand, in the tool's frame. A wrist camera sees its shadow, but not the hand."""


class Shadows:
    def __init__(self, to_lamp: np.ndarray, rng: np.random.Generator) -> None:
        self._axes = np.vstack([null_space(to_lamp[None]).T, to_lamp]).astype(np.float32)
        self._cookie = _room_cookie(rng)
        self._softness_pixels = rng.uniform(0.5, 1.5)

    def lit(self, points: np.ndarray, facing: np.ndarray, tool: np.ndarray | None) -> np.ndarray:
        """From 0 in full shadow to 1, for 3 × H × W points. `facing` is the cosine of their slant."""
        u, v, nearness = np.tensordot(self._axes, points, 1)
        pixel_m = max(MAP_PIXEL_M, 4 * float(max(u[::4, ::4].std(), v[::4, ::4].std())) / MAP_PIXELS)
        room = cv2.remap(self._cookie, u / COOKIE_PIXEL_M, v / COOKIE_PIXEL_M, cv2.INTER_LINEAR, None, cv2.BORDER_WRAP)
        corner = np.array([u.mean(), v.mean()]) - MAP_PIXELS * pixel_m / 2
        places = (np.stack([u, v]) - corner[:, None, None]) / pixel_m
        on_map = ((places >= 0) & (places < MAP_PIXELS)).all(axis=0)
        columns, rows = places.clip(0, MAP_PIXELS - 1).astype(np.intp)
        cells, nearest = rows * MAP_PIXELS + columns, np.full((MAP_PIXELS, MAP_PIXELS), -np.inf, np.float32)
        np.maximum.at(nearest.ravel(), cells.ravel(), np.where(on_map, nearness, -np.inf).ravel())
        if tool is not None:
            hand = (HAND_M @ tool.T)[:, :3] @ self._axes.T
            outline = cv2.convexHull(((hand[:, :2] - corner) / pixel_m).clip(-1e4, 1e4).astype(np.int32))
            cv2.fillConvexPoly(nearest, outline, float(hand[:, 2].max()))
        # Surfaces have no back in a depth image, so light would leak between their points.
        closed = cv2.morphologyEx(nearest, cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8))
        blocked = on_map & (closed.take(cells) > nearness + BIAS_PIXELS * pixel_m / np.maximum(facing, 0.2))
        return room * cv2.GaussianBlur((~blocked).astype(np.float32), (0, 0), self._softness_pixels)


def _room_cookie(rng: np.random.Generator) -> np.ndarray:
    """Any of: bars and blinds, the edge of a beam or of a person, and leaves or clutter."""
    size = COOKIE_PIXELS
    y, x = (np.indices((size, size), np.float32) - size / 2) * COOKIE_PIXEL_M
    cookie = np.ones((size, size), np.float32)
    for _ in range(rng.choice(3, p=(0.15, 0.6, 0.25))):
        angle, spacing_m = rng.uniform(0, np.pi), float(np.exp(rng.uniform(np.log(0.015), np.log(0.12))))
        phase = (x * float(np.cos(angle)) + y * float(np.sin(angle))) / spacing_m + rng.random()
        cookie *= phase - np.floor(phase) > rng.uniform(0.15, 0.6)
    if rng.random() < 0.25:
        cookie *= np.hypot(x - rng.normal(0, 0.03), y - rng.normal(0, 0.03)) < rng.uniform(0.02, 0.1)
    if rng.random() < 0.2:
        cells = int(rng.integers(5, 25))
        blobs = cv2.resize(rng.standard_normal((cells, cells), np.float32), (size, size), interpolation=cv2.INTER_CUBIC)
        cookie *= blobs > rng.uniform(-0.8, 0.2)
    return np.fft.ifftshift(cv2.GaussianBlur(cookie, (0, 0), float(np.exp(rng.uniform(np.log(0.4), np.log(2.5))))))
