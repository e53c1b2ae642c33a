"""What a real robot can know of its parts: where they were seen, and that a grasped one follows the hand."""

from dataclasses import replace

import numpy as np

from rohil_workcell import panda
from rohil_workcell.assembly.facts import Facts, Hand, Places, off_symmetry, sideways, turned_about_z
from rohil_workcell.assembly.jobs import TASK, Job
from rohil_workcell.devices import Grip

OPEN_M = 0.9 * panda.GRIPPER_WIDTH_M
FINGERS_MOVING_M = 0.008
"""In one period. The Franka Hand finishes one motion before it takes the next."""
ON_THREAD_M = (0.008, 0.004)
"""A nut believed to be this near the bolt's axis, and this far down it, advances as it is turned."""
FREE_TURN_RAD = 0.15
"""So much of its turning is taken to come before the thread bites."""


class Tracker:
    """For many benches at once. A sighting of NaN means no news."""

    def __init__(self, job: Job, benches: int, period_s: float = TASK.period_s) -> None:
        shape = (benches, job.pairs)
        self._kit, self._period_s = job.kit, period_s
        self.parts = self.fixtures = self._in_hand = Places(np.zeros((*shape, 3)), np.zeros(shape), np.zeros(shape))
        self.closing, self._fingers_move = np.zeros(benches, bool), np.zeros(benches, bool)
        self._held, self._turned = np.zeros(shape, bool), np.zeros(shape)
        self._on_thread = np.zeros(shape, bool)
        self._opening_m, self._closed_m = np.zeros((2, benches))
        self._position = np.zeros((benches, 3))

    def begin(self, benches: np.ndarray, hand: Hand) -> None:
        """Forget the last episode on the benches that this mask selects."""
        self.closing = np.where(benches, hand.opening_m < OPEN_M, self.closing)
        self._opening_m = np.where(benches, hand.opening_m, self._opening_m)
        self._held[benches] = self._on_thread[benches] = self._fingers_move[benches] = False
        self._turned[benches] = 0

    def grip(self, wish: np.ndarray) -> np.ndarray:
        """The `Grip` to send for each gripper action: STAY unless it is a change that the hand can take now."""
        change = np.where(self.closing, wish > 0.5, wish < -0.5) & ~self._fingers_move
        self.closing = self.closing ^ change
        return change * np.where(self.closing, Grip.CLOSE, Grip.OPEN)

    def sense_fingers(self, hand: Hand) -> None:
        """Once a period."""
        self._closed_m, self._opening_m = self._opening_m - hand.opening_m, hand.opening_m
        self._fingers_move = abs(self._closed_m) > FINGERS_MOVING_M

    def update(self, hand: Hand, parts: Places, fixtures: Places) -> Facts:
        yaw, part_yaw = hand.yaw[:, None], self.parts.yaw
        still_held = self._held & self.closing[:, None]
        self.fixtures = fixtures.where(np.isfinite(fixtures.yaw), self.fixtures)
        seen = np.isfinite(parts.yaw)
        self.parts = self._carried(hand).where(
            still_held, parts if seen.all() else parts.where(seen, self._unseen(hand))
        )
        facts = self._facts(hand)
        if (grasped := facts.held & ~still_held).any():
            offset = turned_about_z(self.parts.position - hand.position[:, None], -yaw)
            offset[..., 1] = 0  # The fingers centre it.
            self._in_hand = Places(offset, self.parts.yaw - yaw, self.parts.tilt).where(grasped, self._in_hand)
            self.parts = self._carried(hand).where(grasped, self.parts)
        # By the nut's own yaw, so that each sight of it makes up for what slipped in the grasp.
        on_thread = (sideways(facts.to_mouth) < ON_THREAD_M[0]) & (facts.depth > ON_THREAD_M[1])
        turn = off_symmetry(part_yaw - self.parts.yaw, 1) * (on_thread & self._on_thread)
        self._turned = np.maximum(self._turned + turn, 0)
        self._held, self._on_thread, self._position = facts.held, on_thread, hand.position
        return self._facts(hand)

    def _unseen(self, hand: Hand) -> Places:
        """A part that the fingers met during this period has followed the hand for the rest of it."""
        rest = 1 - (self._closed_m / (panda.FINGER_SPEED_M_S * self._period_s)).clip(0, 1)
        since = (rest[:, None] * (hand.position - self._position))[:, None]
        taken = replace(self.parts, position=self.parts.position + since)
        met = Facts(self._kit, hand, self.closing, taken, self.fixtures, self._turned).held
        return taken.where(met, self._fallen())

    def _fallen(self) -> Places:
        """A part that is let go over its fixture is taken to drop onto its seat."""
        kit, parts = self._kit, self.parts
        seat = self.fixtures.position + np.array([0, 0, kit.mouth_m - kit.seat_m])
        above = (sideways(seat - parts.position) < kit.shaft_m / 2) & (parts.position[..., 2] > seat[..., 2])
        return Places(seat, parts.yaw, parts.tilt).where(above & ~self.closing[:, None], parts)

    def _carried(self, hand: Hand) -> Places:
        held, yaw = self._in_hand, hand.yaw[:, None]
        return Places(hand.position[:, None] + turned_about_z(held.position, yaw), held.yaw + yaw, held.tilt)

    def _facts(self, hand: Hand) -> Facts:
        turned = np.maximum(self._turned - FREE_TURN_RAD, 0)
        return Facts(self._kit, hand, self.closing, self.parts, self.fixtures, turned)
