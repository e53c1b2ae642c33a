"""What a picture is asked with, whoever draws it."""

from typing import NamedTuple

import numpy as np

from rohil_sim.lighting.conditions import Lighting
from rohil_workcell.pose import Pose


class View(NamedTuple):
    eye: Pose
    """The optical frame."""
    resolution: tuple[int, int]
    fov_deg: float


class Shining(NamedTuple):
    lighting: Lighting | None
    shift: float
    aim: np.ndarray
    """Where the lamps point."""
    seed: int
    time_s: float
    """The episode's, and the time since it began. Lamps and shadows move with them."""
