"""Inverse rendering: the shape and albedo of what one recorded frame shows."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np
from scipy import fft, ndimage

from rohil_policies.data.episode import Episode
from rohil_policies.relight.response import to_radiance
from rohil_workcell.env import DEPTH_UNIT_M

MIN_DEPTH_SHARE = 0.2
"""With fewer pixels measured than this, a frame counts as having no depth."""
DEPTH_NOISE = 0.015
"""The relative differences in depth that are smoothed away."""
RELIEF_M = 0.0015
"""Without depth, what is e times brighter is taken to stand this much higher."""
SHADOW_EDGE, COLOR_EDGE = 0.35, 0.12
"""From one pixel to the next at half size, light changes log brightness and log colour by less than this."""
UNKNOWN_FOV_DEG = 55
LOOKING_DOWN = np.array([[1.0, 0, 0, 0], [0, -1, 0, 0], [0, 0, -1, 0.12], [0, 0, 0, 1]])


@dataclass(frozen=True, eq=False)
class Surface:
    """Each is 3 × H × W, and in the task frame."""

    points: np.ndarray
    normals: np.ndarray
    to_eye: np.ndarray
    radiance: np.ndarray
    albedo: np.ndarray

    @classmethod
    def of(cls, episode: Episode, camera: str, index: int) -> Self:
        """Whatever the recording lacks is guessed."""
        color = episode.observations[camera][index]
        kept = {key: episode.record.get(f"{camera}.{key}") for key in ("depth", "intrinsics", "pose")}
        depth, intrinsics, pose = (None if array is None else array[index] for array in kept.values())
        pose = (LOOKING_DOWN if pose is None else pose).astype(np.float32)
        rays = np.tensordot(pose[:3, :3], _rays(len(color), intrinsics), 1)
        radiance = to_radiance(color)
        if depth is None or np.mean(depth > 0) < MIN_DEPTH_SHARE:
            depth = guessed_depth(rays, pose[2, 3], radiance)
        else:
            depth = cleaned_depth(depth * np.float32(DEPTH_UNIT_M))
        points = pose[:3, 3, None, None] + rays * depth
        normals = normals_of(points, depth)
        return cls(points, normals, -unit(rays), radiance, radiance / source_shading(radiance, normals))


def cleaned_depth(depth: np.ndarray) -> np.ndarray:
    """Holes take the nearest measurement, speckles go, and noise is smoothed without blurring edges."""
    nearest = ndimage.distance_transform_edt(depth == 0, return_distances=False, return_indices=True)
    return np.exp(cv2.bilateralFilter(np.log(cv2.medianBlur(depth[tuple(nearest)], 3)), 5, DEPTH_NOISE, 2))


def guessed_depth(rays: np.ndarray, height_m: float, radiance: np.ndarray) -> np.ndarray:
    """The plane of the task frame, embossed with the picture so that light from the side catches its edges."""
    plane = max(height_m, 0.03) / np.maximum(-rays[2], 0.2)
    relief = cv2.GaussianBlur(np.log(radiance.mean(axis=0)), (0, 0), 0.8)
    return plane - RELIEF_M * relief


def normals_of(points: np.ndarray, depth: np.ndarray) -> np.ndarray:
    """Each pixel looks to the neighbour that is nearer in depth, so no normal spans a silhouette."""
    (x0, y0, z0), (x1, y1, z1) = (_tangents(points, depth, axis) for axis in (-2, -1))
    return unit(np.stack([y0 * z1 - z0 * y1, z0 * x1 - x0 * z1, x0 * y1 - y0 * x1]))  # `np.cross` interleaves them.


def _tangents(points: np.ndarray, depth: np.ndarray, axis: int) -> np.ndarray:
    points, depth = points.swapaxes(axis, -1), depth.swapaxes(axis, -1)
    steps, jumps, tangents = np.diff(points), abs(np.diff(depth)), np.empty_like(points)
    ahead = (jumps[:, 1:] < jumps[:, :-1]).astype(np.float32)  # Several times faster than `np.where`.
    tangents[..., 1:-1] = ahead * steps[..., 1:] + (1 - ahead) * steps[..., :-1]
    tangents[..., 0], tangents[..., -1] = steps[..., 0], steps[..., -1]
    return tangents.swapaxes(axis, -1)


def source_shading(radiance: np.ndarray, normals: np.ndarray) -> np.ndarray:
    """Light is taken to have come from above. Gentle, colourless gradients are shadows (Land's Retinex)."""
    log = np.log(np.stack([cv2.pyrDown(channel) for channel in radiance]) + 0.05)
    brightness = log.mean(axis=0)
    divergence = np.zeros_like(brightness)
    for axis in (0, 1):
        gradient, tint = np.diff(brightness, axis=axis), abs(np.diff(log - brightness, axis=axis + 1)).max(axis=0)
        paint = cv2.dilate(((abs(gradient) > SHADOW_EDGE) | (tint > COLOR_EDGE)).astype(np.uint8), np.ones((3, 3)))
        divergence += np.diff(gradient * (1 - paint), axis=axis, prepend=0, append=0)
    shadows = cv2.pyrUp(_solve_poisson(divergence))
    return np.exp(shadows.clip(-0.8, 0.4)) * (0.65 + 0.35 * normals[2])


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.sqrt((vectors * vectors).sum(axis=0) + 1e-30)


def _solve_poisson(divergence: np.ndarray) -> np.ndarray:
    """Slightly screened, so that a misjudged edge does not tilt the whole frame."""
    curvature = 2 * np.cos(np.pi * np.arange(len(divergence), dtype=np.float32) / len(divergence)) - 2
    return fft.idctn(fft.dctn(divergence) / (curvature[:, None] + curvature - 0.002))


def _rays(size: int, intrinsics: np.ndarray | None) -> np.ndarray:
    if intrinsics is None:
        focal, middle = size / 2 / np.tan(np.radians(UNKNOWN_FOV_DEG / 2)), (size - 1) / 2
        intrinsics = np.array([[focal, 0, middle], [0, focal, middle], [0, 0, 1]])
    rows, columns = np.indices((size, size), np.float32)
    pixels = np.stack([columns, rows, np.ones_like(rows)])
    return np.tensordot(np.linalg.inv(intrinsics).astype(np.float32), pixels, 1)
