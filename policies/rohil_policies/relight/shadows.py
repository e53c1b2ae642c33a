"""How much of one lamp reaches each point. All is worked out on maps that face the lamp."""

from itertools import combinations

import cv2
import numpy as np
import torch
from scipy.linalg import null_space
from torch import Tensor
from torch.nn.functional import grid_sample, pad

COOKIE_PIXELS, COOKIE_PIXEL_M = 256, 0.001
"""What stands in the room: it repeats beyond this."""
MAP_PIXELS, MAP_PIXEL_M = 128, 0.0015
"""A view that is wider than this map takes coarser pixels."""
BIAS_PIXELS = 2
HAND_M = np.array([(x, y, z, 1) for x in (-0.025, 0.025) for y in (-0.1, 0.1) for z in (-0.11, -0.04)])
"""The corners of a Franka hand, in the tool's frame. A wrist camera sees its shadow, but not the hand."""
HAND_EDGES_M = np.array([ends for ends in combinations(HAND_M, 2) if np.count_nonzero(ends[0] - ends[1]) == 1])
FAR_M = 1e9
"""Stands for infinity, which would not survive being multiplied by a mask."""


def hand_edges(tools: np.ndarray, device: torch.device) -> Tensor:
    """From the tool's poses to 3 × 2 ends × frames × 12 edges, in the task frame."""
    return torch.tensor(np.einsum("fcd,end->cnfe", tools[:, :3], HAND_EDGES_M), dtype=torch.float32, device=device)


class Shadows:
    """Masks are floats of 0 and 1, which torch works on several times faster than booleans on a CPU."""

    def __init__(self, to_lamp: np.ndarray, rng: np.random.Generator, device: torch.device) -> None:
        axes = np.vstack([null_space(to_lamp[None]).T, to_lamp])
        self._axes = torch.tensor(axes, dtype=torch.float32, device=device)
        self._cookie = torch.tensor(np.pad(_room_cookie(rng), (0, 1), "wrap"), device=device)
        softness_pixels = rng.uniform(0.5, 1.5)
        self._blur = cv2.getGaussianKernel(round(8 * softness_pixels + 1) | 1, softness_pixels).ravel().tolist()

    def lit(self, points: Tensor, facing: Tensor, hand: Tensor | None) -> Tensor:
        """From 0 in full shadow to 1, for 3 × frames × H × W points. `facing` is the cosine of their slant."""
        turned = torch.tensordot(self._axes, points, 1)
        across, nearness = turned[:2], turned[2]
        spread_m = _deviation(across[..., ::4, ::4]).amax(dim=0)
        pixel_m = (4 * spread_m / MAP_PIXELS).clamp_(min=MAP_PIXEL_M)
        corner = across.mean(dim=(2, 3), keepdim=True) - MAP_PIXELS * pixel_m / 2
        cells = _cells((across - corner).div_(pixel_m))
        nearest = _nearest(cells, nearness)
        if hand is not None:
            ends = torch.tensordot(self._axes, hand, 1)[..., None]
            outline = _outline(((ends[:2] - corner[:, None]) / pixel_m).clamp_(-1e4, 1e4).trunc_())
            nearest = nearest.lerp(ends[2].amax(dim=(0, 2), keepdim=True)[0], outline)
        # Surfaces have no back in a depth image, so light would leak between their points.
        closed = _dilated(_dilated(nearest).neg_()).neg_()
        blocker = pad(closed, (1, 1, 1, 1), value=-FAR_M).flatten(1).gather(1, cells).view_as(nearness)
        clear = blocker.le_(torch.addcdiv(nearness, BIAS_PIXELS * pixel_m, facing.clamp(min=0.2)))
        return _blurred(clear, self._blur).mul_(self._room(across))

    def _room(self, across: Tensor) -> Tensor:
        repeats = across / ((len(self._cookie) - 1) * COOKIE_PIXEL_M)
        grid = repeats.sub_(repeats.floor()).mul_(2).sub_(1).movedim(0, -1)
        cookies = self._cookie.expand(len(grid), 1, -1, -1)
        return grid_sample(cookies, grid, padding_mode="border", align_corners=True)[:, 0]


def _deviation(images: Tensor) -> Tensor:
    """The standard deviation of each. `Tensor.std` is several times slower on a CPU."""
    centred = images - images.mean(dim=(-2, -1), keepdim=True)
    return centred.square_().mean(dim=(-2, -1), keepdim=True).sqrt_()


def _cells(places: Tensor) -> Tensor:
    """Frames × points indices into a map with a border of one pixel, which takes all that is off the map."""
    columns, rows = places.floor().clamp_(-1, MAP_PIXELS).add_(1)
    return columns.add(rows, alpha=MAP_PIXELS + 2).long().flatten(1)


def _nearest(cells: Tensor, nearness: Tensor) -> Tensor:
    """The shadow map: in each pixel, the point that is nearest to the lamp."""
    maps = nearness.new_full((len(cells), MAP_PIXELS + 2, MAP_PIXELS + 2), -FAR_M)
    maps.flatten(1).scatter_reduce_(1, cells, nearness.flatten(1), "amax")
    return maps[:, 1:-1, 1:-1]


def _outline(edges: Tensor) -> Tensor:
    """A mask of the map: each row, from the first pixel that an edge of a convex body crosses to the last."""
    (x0, x1), (y0, y1) = edges
    pixels = torch.arange(MAP_PIXELS, dtype=edges.dtype, device=edges.device)
    slope = (x1 - x0) / torch.where(y0 == y1, 1e-3, y1 - y0)
    middle, reach = torch.addcmul(x0, slope, pixels - y0), slope.abs().clamp_(min=1) / 2
    missed = ((pixels - y0) * (pixels - y1)).gt_(0).mul_(FAR_M)
    first = (middle - reach).maximum(x0.minimum(x1)).add_(missed).amin(dim=1)[..., None]
    last = (middle + reach).minimum(x0.maximum(x1)).sub_(missed).amax(dim=1)[..., None]
    return (pixels - first).ge_(0).mul_((pixels - last).le_(0))


def _dilated(maps: Tensor) -> Tensor:
    """By 3 × 3 pixels. Max pooling is many times slower on a CPU."""
    maps = pad(maps, (1, 1, 1, 1), value=-FAR_M)
    maps = maps[:, :-2].maximum(maps[:, 1:-1]).clamp_min_(maps[:, 2:])
    return maps[..., :-2].maximum(maps[..., 1:-1]).clamp_min_(maps[..., 2:])


def _blurred(images: Tensor, kernel: list[float]) -> Tensor:
    """By shifted sums, since a convolution of one channel is slower on a CPU, and less exact on a GPU."""
    images = pad(images, (len(kernel) // 2,) * 4, "reflect")
    for axis in (1, 2):
        first, *others = images.unfold(axis, len(kernel), 1).unbind(-1)
        images = first * kernel[0]
        for shifted, weight in zip(others, kernel[1:], strict=True):
            images.add_(shifted, alpha=weight)
    return images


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
