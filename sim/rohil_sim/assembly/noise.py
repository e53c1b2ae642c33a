"""Errors in the poses that a robot is told. They stay for an episode, so averaging does not remove them."""

import numpy as np

from rohil_workcell.assembly.facts import Places

POSE_NOISE = np.array([0.002] * 3 + [np.radians(2)] * 3)
"""At most so far along, and about, each axis."""


def draw_errors(objects: int, share: float, rng: np.random.Generator) -> np.ndarray:
    return share * rng.uniform(-POSE_NOISE, POSE_NOISE, (objects, 6))


def misplaced(places: Places, errors: np.ndarray) -> Places:
    tilt = np.hypot(places.tilt + errors[..., 3], errors[..., 4])
    return Places(places.position + errors[..., :3], places.yaw + errors[..., 5], tilt)
