"""Environment maps: making them up, and splitting one into lamps and the soft light that is left."""

from dataclasses import dataclass

import cv2
import numpy as np

from rohil_workcell.hdri import directions

MAP_SIZE = (32, 64)
DIRECTIONS, SOLID_ANGLES = directions(*MAP_SIZE)
LAMPS, LAMP_RADIUS_DEG = 2, 20
MIN_LAMP_SHARE = 0.08
"""Of all the light. A weaker lamp's shadows are not worth their time."""


def generate_map(rng: np.random.Generator) -> np.ndarray:
    """A tinted sky, brighter on one side, and up to two lamps or windows that outshine it."""
    sky = np.exp(DIRECTIONS @ rng.normal((0, 0, 0.7), 0.7))[..., None] * _tint(rng)
    radiance = sky / _power(sky)
    for _ in range(rng.choice(3, p=(0.05, 0.75, 0.2))):
        azimuth, elevation = rng.uniform(0, 2 * np.pi), np.radians(rng.uniform(10, 70))
        axis = np.array([np.cos(azimuth) * np.cos(elevation), np.sin(azimuth) * np.cos(elevation), np.sin(elevation)])
        lamp = np.exp((DIRECTIONS @ axis - 1) / np.radians(rng.uniform(3, 10)) ** 2)[..., None] * _tint(rng)
        radiance += lamp / _power(lamp) * np.exp(rng.uniform(np.log(1), np.log(15)))
    return radiance


def shrunk(radiance: np.ndarray) -> np.ndarray:
    return cv2.resize(radiance, MAP_SIZE[::-1], interpolation=cv2.INTER_AREA)


@dataclass(frozen=True, eq=False)
class Illumination:
    """Scaled so that a surface that faces up gets an irradiance of 1."""

    lamps: list[tuple[np.ndarray, np.ndarray]]
    """The direction to each, and its colour."""
    soft: np.ndarray
    """3 × 4: the rest of the irradiance, from 1 and the normal (first-order spherical harmonics)."""

    @classmethod
    def of(cls, radiance: np.ndarray) -> "Illumination":
        flux, lamps = radiance * SOLID_ANGLES[..., None], []
        above = DIRECTIONS[..., 2] > 0.1
        flux /= max((flux.mean(axis=2) * DIRECTIONS[..., 2].clip(min=0.02)).sum(), 1e-12)
        total = flux.sum()
        for _ in range(LAMPS):
            peak = DIRECTIONS[above][flux.sum(axis=2)[above].argmax()]
            near = above & (DIRECTIONS @ peak > np.cos(np.radians(LAMP_RADIUS_DEG)))
            if flux[near].sum() > MIN_LAMP_SHARE * total:
                towards = flux[near].sum(axis=1) @ DIRECTIONS[near]
                lamps.append((towards / np.linalg.norm(towards), flux[near].sum(axis=0)))
                flux[near] = 0
        soft = np.column_stack([flux.sum(axis=(0, 1)) / 4, np.einsum("hwc,hwd->cd", flux, DIRECTIONS) / 2])
        return cls(lamps, soft.astype(np.float32))


def _tint(rng: np.random.Generator) -> np.ndarray:
    """Mostly from warm to cool, at times any colour."""
    return np.exp(rng.normal(0, 0.5) * np.array([1, 0, -1]) + rng.normal(0, rng.choice([0.1, 0.5]), 3))


def _power(radiance: np.ndarray) -> float:
    return float((radiance.mean(axis=2) * SOLID_ANGLES).sum())
