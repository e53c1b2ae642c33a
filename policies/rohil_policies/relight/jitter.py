"""Colour jitter: the cheap alternative to relighting, as a baseline."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from rohil_policies.data.episode import Episode
from rohil_policies.relight.relighter import Relighter

BRIGHTNESS, CONTRAST, SATURATION, CAST = 0.35, 0.35, 0.35, 0.15
"""Standard deviations of each factor's logarithm."""
HUE_RAD = 0.3
LUMA = np.array([0.299, 0.587, 0.114])


@dataclass(frozen=True)
class JitterRelighter(Relighter):
    """Every frame is jittered anew, as is usual, which gives more variety than one draw for an episode."""

    lights: int

    def relight(self, episode: Episode, number: int, camera: str) -> Iterator[list[np.ndarray]]:
        rng = np.random.default_rng(number)
        for frame in episode.observations[camera]:
            yield [jittered(frame, rng) for _ in range(self.lights)]


def jittered(frame: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    brightness, contrast, saturation = rng.lognormal(0, (BRIGHTNESS, CONTRAST, SATURATION))
    hue = Rotation.from_rotvec(np.full(3, rng.normal(0, HUE_RAD) / np.sqrt(3))).as_matrix()
    mixing = hue @ (saturation * np.eye(3) + (1 - saturation) * LUMA[None])
    gains = brightness * rng.lognormal(0, CAST, 3)
    levels = frame @ (contrast * mixing.T * gains).astype(np.float32) + np.float32(
        (1 - contrast) * frame.mean() * gains
    )
    return levels.clip(0, 255).astype(np.uint8)
