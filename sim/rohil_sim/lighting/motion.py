"""Where a lamp and its occluders are, as a function of the episode's seed and the time since it began."""

import math
from dataclasses import dataclass

import numpy as np

from rohil_sim.lighting.conditions import Lamp, Occluder
from rohil_workcell.pose import Pose

LAMP_DISTANCE_M = 2.4
OCCLUDER_DISTANCE_M = 1.2
"""From the fixture. That is beyond the source lamp, so they never shade it, and a shift stays linear."""
SHADOW_GROWTH = LAMP_DISTANCE_M / (LAMP_DISTANCE_M - OCCLUDER_DISTANCE_M)
ELEVATION_RANGE_DEG = (5, 89)


@dataclass(frozen=True)
class Strip:
    pose: Pose
    half_size_m: tuple[float, float, float]


def place(lamp: Lamp, aim: np.ndarray, rng: np.random.Generator, time_s: float) -> tuple[Pose, list[Strip]]:
    """The lamp, shining along its −z, and always the same number of strips. `rng` gives the episode's phases."""
    sideways, upwards = np.sin(2 * np.pi * (time_s / lamp.drift_period_s + rng.random(2)))
    azimuth = np.radians(lamp.azimuth_deg + lamp.drift_deg * sideways)
    elevation = np.radians(np.clip(lamp.elevation_deg + lamp.drift_deg / 3 * upwards, *ELEVATION_RANGE_DEG))
    level = np.array([-np.sin(azimuth), np.cos(azimuth), 0])
    back = np.array([np.cos(azimuth) * np.cos(elevation), np.sin(azimuth) * np.cos(elevation), np.sin(elevation)])
    axes = np.column_stack([level, np.cross(back, level), back])
    screen = Pose(aim + OCCLUDER_DISTANCE_M * back, axes)
    strips = [strip for each in lamp.occluders for strip in _strips(each, lamp.radius_m, screen, rng, time_s)]
    return Pose(aim + LAMP_DISTANCE_M * back, axes), strips


def _strips(occluder: Occluder, radius_m: float, screen: Pose, rng: np.random.Generator, time_s: float) -> list[Strip]:
    reach_m = radius_m + occluder.width_m / 2
    travel_m = rng.random() * occluder.spacing_m + rng.choice([-1, 1]) * occluder.speed_m_s * time_s
    first_m = travel_m % occluder.spacing_m - reach_m
    offsets_m = first_m + occluder.spacing_m * np.arange(math.ceil(2 * reach_m / occluder.spacing_m))
    tilted = screen @ Pose.from_vector([0, 0, 0, 0, 0, np.radians(occluder.tilt_deg)])
    half_size = (occluder.width_m / 2 / SHADOW_GROWTH, radius_m / SHADOW_GROWTH, 0.001)
    return [Strip(tilted @ Pose(np.array([offset / SHADOW_GROWTH, 0, 0])), half_size) for offset in offsets_m]
