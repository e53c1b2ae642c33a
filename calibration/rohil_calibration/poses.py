"""Where the arm goes to calibrate: a few small turns, then a tour around the board that they have located."""

from collections.abc import Sequence

import numpy as np

from rohil_calibration.calibration import Lens, Mount
from rohil_calibration.hand_eye import TYPICAL_ERROR, View, disagreement, fit_rig
from rohil_calibration.intrinsics import locate
from rohil_workcell.errors import InputError
from rohil_workcell.pose import Pose, rotation_matrix
from rohil_workcell.task import Placement, Reset, Safety, Task

BOX_LOW_M, BOX_HIGH_M = (-0.12, -0.12, -0.005), (0.12, 0.12, 0.12)
"""About the start, along the base's axes."""
TILT_DEG, YAW_DEG = 25, 40
PROBES_DEG = ((8, 0, -10), (0, 8, 10), (-8, 0, -10), (0, -8, 10), (0, 0, 15))
"""Small enough to keep the board in view, wherever the camera is."""
TOUR_POSES = 16
SHIFT_M = 0.045
MIN_PROBES = 4
MAX_PROBE_DISAGREEMENT = (0.015, np.radians(3))
"""Generous, because the lens is not yet known."""
WRONG_MOUNT_RATIO = 3.0
"""The mount is wrong if the other one explains the turns this many times better."""


def calibration_task(start: Pose, scene: str | None = None) -> Task:
    """Its task frame is the base frame. `scene` is for the simulator, which needs one."""
    return Task(
        name="calibration",
        scene=scene,
        cameras={},
        safety=Safety(
            low_m=(start.position + BOX_LOW_M).tolist(),
            high_m=(start.position + BOX_HIGH_M).tolist(),
            rotation_deg=(TILT_DEG, TILT_DEG, YAW_DEG),
            max_speed_m_s=0.06,
            max_turn_deg_s=25,
        ),
        reset=Reset(pose=Placement.of(start)),
    )


def probes(start: Pose) -> list[Pose]:
    return [start.moved(np.array([0, 0, 0.005, *np.radians(turn)])) for turn in PROBES_DEG]


def find_pivot(views: Sequence[View], lens: Lens, mount: Mount) -> np.ndarray:
    """Roughly where, in the base frame, the middle of what the first view shows of the board is."""
    if len(views) < MIN_PROBES:
        raise InputError("the board is not seen once the tool turns a little; start with it in the middle of the image")
    rig, errors = fit_rig(views, lens, mount)
    typical = np.median(errors, axis=0)
    rival = np.median(fit_rig(views, lens, "base" if mount == "tool" else "tool")[1], axis=0)
    if (typical > MAX_PROBE_DISAGREEMENT).any() or typical[1] > max(WRONG_MOUNT_RATIO * rival[1], TYPICAL_ERROR[-1]):
        raise disagreement(mount, *typical)
    first = views[0]
    camera = first.tool @ rig.camera if mount == "tool" else rig.camera
    return (camera @ locate(first.corners, lens) @ Pose(first.corners.points_m.mean(axis=0))).position


def tour(start: Pose, pivot: np.ndarray) -> list[Pose]:
    """Turns about `pivot` keep the board in view. The shifts take it to the image's edges and further off."""
    poses = []
    for phase in np.arange(TOUR_POSES) * 2 * np.pi / TOUR_POSES:
        turn_deg = TILT_DEG * np.cos(phase), TILT_DEG * np.sin(phase), YAW_DEG * np.sin(3 * phase)
        turn = rotation_matrix(np.radians(turn_deg))
        shift = SHIFT_M * np.array([np.cos(5 * phase), np.sin(5 * phase), (1 + np.cos(7 * phase)) / 2])
        poses.append(Pose(pivot + turn @ (start.position - pivot) + shift, turn @ start.rotation))
    return poses
