"""A hook, fixed in the gripper, and a circuit breaker whose sprung lever it must lift."""

import numpy as np

from rohil_sim.mjcf import VISUAL, Element, add
from rohil_sim.panda import ROBOT_CONTACT
from rohil_sim.scenes.scene import BenchScene, add_box

OFF_RAD, LATCH_RAD, ON_RAD = np.radians([-20, 20, 40])
SPRING_NM_PER_RAD, PRELOAD_RAD = 0.02, 0.8
"""About 1 N at the lever's end to start it, and 4 N half-way along it to finish."""
LEVER_M = 0.014
GAP_M = 0.005
"""From the lever's centre to the guard on each side, between which the hook must pass."""
BEFORE_M, UNDER_M = np.array([0, 0.019, -0.0105]), np.array([0, 0.007, -0.0105])
"""Where the hook's tip goes: down in front of the lever, then in beneath it."""


class CircuitBreaker(BenchScene):
    """The frame is at the lever's pivot, with y out of the breaker's face and z up. One joint: the lever's angle."""

    def draw_joints(self, rng: np.random.Generator) -> np.ndarray:
        return np.array([OFF_RAD])

    def next_joints(self, joints: np.ndarray, error: np.ndarray, pressing_n: float, moved_m: float) -> np.ndarray:
        """Past its latch the lever snaps on, and stays."""
        return np.array([ON_RAD]) if self.succeeded(error, joints) else joints

    def succeeded(self, error: np.ndarray, joints: np.ndarray) -> bool:
        return bool(joints[0] > LATCH_RAD)

    def remaining_m(self, error: np.ndarray, joints: np.ndarray) -> float:
        tip, lift_m = -error[:3], -UNDER_M[2]
        if _is_hooked(tip, joints):
            return float(abs(tip[2]) + abs(tip[1] - UNDER_M[1]))
        if _is_lined_up(tip):
            return float(lift_m + np.linalg.norm(tip - UNDER_M))
        return float(lift_m + BEFORE_M[1] - UNDER_M[1] + np.linalg.norm(tip - BEFORE_M) + abs(tip[0]))

    def is_on_course(self, error: np.ndarray, joints: np.ndarray) -> bool:
        """Only lifting remains."""
        return _is_hooked(-error[:3], joints)

    def next_move(self, error: np.ndarray, joints: np.ndarray) -> np.ndarray:
        tip = -error[:3]
        if _is_hooked(tip, joints):
            goal = np.array([0, UNDER_M[1], 0.012])
        elif _is_lined_up(tip):
            goal = UNDER_M - (0, 0.004, 0)
        else:  # Stay above the breaker, or at this height, until clear of the lever.
            blocked_m = BEFORE_M[1] - 0.002 - tip[1]
            goal = BEFORE_M + np.array([0, 0.002, 0])
            if blocked_m > 0:
                goal[1:] = BEFORE_M[1] + 0.006, min(tip[2], 0.012)
        return error + np.append(goal, np.zeros(3))

    def add_part(self, assets: Element, part: Element) -> None:
        _, toe, tip = np.multiply(self.tip_m, 1000)
        steel = {"mass": 0.003, **ROBOT_CONTACT}
        add_box(part, "steel", (-1.5, -3, 8), (1.5, 0, tip + 1), **steel)
        add_box(part, "steel", (-1.5, 0, tip - 1), (1.5, toe, tip + 1), **steel)
        self._add_handle(part, 0.009)

    def add_fixture(self, assets: Element, fixture: Element, height_m: float) -> None:
        gap, bottom = GAP_M * 1000, min(-height_m * 1000, -30)
        add_box(fixture, "shell", (-18, -24, -22), (18, 0, 7))
        add_box(fixture, "case", (-30, -34, bottom), (30, 45, -22))
        add_box(fixture, "blue", (-14, -18, 7), (14, -12, 7.1), **VISUAL)
        for low, high in ((-18, -gap), (gap, 18)):
            add_box(fixture, "shell", (low, 0, -22), (high, 11, -6))
        lever = add(fixture, "body", name="lever", gravcomp=1)
        spring = {"stiffness": SPRING_NM_PER_RAD, "springref": OFF_RAD - PRELOAD_RAD, "damping": 0.002}
        add(lever, "joint", axis=(1, 0, 0), range=(OFF_RAD, ON_RAD), armature=1e-4, solreflimit=(0.005, 1), **spring)
        # It meets the hook, but not the breaker's own body.
        add_box(lever, "red", (-3.5, -1, -1.5), (3.5, LEVER_M * 1000, 1.5), mass=0.005, conaffinity=0)
        for geom in fixture.findall("geom"):
            geom.set("conaffinity", "0")


def _is_lined_up(tip: np.ndarray) -> bool:
    return bool(abs(tip[0]) < 0.0025 and abs(tip[2] - UNDER_M[2]) < 0.003 and tip[1] < BEFORE_M[1] + 0.008)


def _is_hooked(tip: np.ndarray, joints: np.ndarray) -> bool:
    lifting = joints[0] > OFF_RAD + 0.1
    beneath = abs(tip[0]) < GAP_M and tip[1] < UNDER_M[1] + 0.003 and tip[2] < tip[1] * np.tan(joints[0])
    return bool(lifting or beneath)


CIRCUIT_BREAKER = CircuitBreaker(shift_m=0.018, turn_deg=10, tip_m=(0, 0.013, 0.03), grasp_width_m=0.008)
