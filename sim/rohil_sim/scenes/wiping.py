"""A sponge, fixed in the gripper, and marks inside a circle on a board."""

import numpy as np

from rohil_sim.mjcf import VISUAL, Element, add
from rohil_sim.panda import ROBOT_CONTACT
from rohil_sim.scenes.scene import BenchScene, add_box

CIRCLE_M, SPONGE_M, MARK_M = 0.038, 0.012, 0.003
"""Radii."""
ROWS_M = np.linspace(-0.024, 0.024, 7)
"""The marks lie at these x, on a curve across the circle, as a pen's stroke does."""
MAX_SLOPE = 1.0
PRESS_N, RUB_M = 3.0, 0.004
"""A mark goes once the sponge, pressed this hard with the mark's centre 2 mm inside its edge, has slid this far."""
REACH_M = SPONGE_M - 0.002
HIDDEN_M = -0.004
"""The hand hides a mark that is further behind the sponge's centre."""
DOME_M, WORN_M, GONE_M = 0.0004, -0.0002, -0.001
"""A mark is a flat dome that sinks into the board as it wears. It stays easy to see until it is gone."""


class TableWiping(BenchScene):
    """The frame is at the circle's centre, with z out of the board. Each mark has three joints: x, y and z."""

    def draw_joints(self, rng: np.random.Generator) -> np.ndarray:
        while True:
            y = np.polyval(rng.uniform(-0.025, 0.025, 3), ROWS_M / ROWS_M[-1])
            inside = np.hypot(ROWS_M, y).max() < CIRCLE_M - MARK_M - 0.001
            if inside and abs(np.diff(y) / np.diff(ROWS_M)).max() < MAX_SLOPE:
                return np.column_stack([ROWS_M, y, np.zeros(len(y))]).ravel()

    def next_joints(self, joints: np.ndarray, error: np.ndarray, pressing_n: float, moved_m: float) -> np.ndarray:
        if pressing_n < PRESS_N:
            return joints
        marks = joints.reshape(-1, 3).copy()
        marks[np.linalg.norm(marks[:, :2] + error[:2], axis=1) < REACH_M, 2] += WORN_M * moved_m / RUB_M
        marks[marks[:, 2] < WORN_M, 2] = GONE_M
        return marks.ravel()

    def succeeded(self, error: np.ndarray, joints: np.ndarray) -> bool:
        return not len(_marks_left(joints))

    def remaining_m(self, error: np.ndarray, joints: np.ndarray) -> float:
        ahead_m, aside_m = _next_mark(error, joints)
        return float(REACH_M * len(_marks_left(joints)) + abs(ahead_m) + 3 * abs(aside_m) - error[2])

    def is_on_course(self, error: np.ndarray, joints: np.ndarray) -> bool:
        """The sponge is down, with the next mark straight ahead."""
        ahead_m, aside_m = _next_mark(error, joints)
        return bool(error[2] > -0.001 and ahead_m > 0 and abs(aside_m) < 0.002)

    def next_move(self, error: np.ndarray, joints: np.ndarray) -> np.ndarray:
        """Come down just short of the stroke and drag the sponge along it. Lift it to go back for what was missed."""
        ahead_m, aside_m = _next_mark(error, joints)
        if error[2] < -0.002:
            height_m = -0.008 if ahead_m > REACH_M else 0.01
            return np.array([ahead_m - SPONGE_M - MARK_M, aside_m, error[2] + height_m, *error[3:]])
        if ahead_m < HIDDEN_M:
            return np.array([-0.004, 0, 0.015, *error[3:]])
        onward_m = 0.016 - min(1.5 * abs(aside_m), 0.016)
        return np.array([onward_m, 2 * aside_m, -0.012, *error[3:]])

    def add_part(self, assets: Element, part: Element) -> None:
        half_m = 0.003
        shape = {"size": (SPONGE_M, half_m), "pos": (0, 0, self.tip_m[2] - half_m)}
        add(part, "geom", type="cylinder", material="sponge", mass=0.005, **shape, **ROBOT_CONTACT)
        self._add_handle(part, self.tip_m[2] - 2 * half_m)

    def add_fixture(self, assets: Element, fixture: Element, height_m: float) -> None:
        add_box(fixture, "whiteboard", (-90, -90, min(-height_m * 1000, -10)), (90, 90, 0))
        corners = CIRCLE_M * np.exp(2j * np.pi * np.arange(21) / 20)
        line = np.column_stack([corners.real, corners.imag, np.full(len(corners), -0.0004)])
        for ends in np.hstack([line[:-1], line[1:]]):
            add(fixture, "geom", type="cylinder", size=0.0007, fromto=ends, material="case", **VISUAL)
        for index in range(len(ROWS_M)):
            mark = add(fixture, "body", name=f"mark{index}", gravcomp=1)
            for axis in np.eye(3):
                add(mark, "joint", type="slide", axis=axis, damping=100)
            add(mark, "geom", type="ellipsoid", size=(MARK_M, MARK_M, DOME_M), material="red", mass=0.01, **VISUAL)


def _marks_left(joints: np.ndarray) -> np.ndarray:
    marks = joints.reshape(-1, 3)
    return marks[marks[:, 2] >= WORN_M, :2]


def _next_mark(error: np.ndarray, joints: np.ndarray) -> np.ndarray:
    """The way to the nearest mark in view, or with none to the first that is left."""
    ways = _marks_left(joints) + error[:2]
    return next(iter([*ways[ways[:, 0] >= HIDDEN_M], *ways]), np.zeros(2))


TABLE_WIPING = TableWiping(shift_m=0.012, turn_deg=10)
