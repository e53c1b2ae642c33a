"""How hand, parts and fixtures stand to each other, for many benches at once.

The same facts come from true poses, to judge and reward, and from believed ones, for the policy to see.
Every array starts with the bench; those about parts go on with the pair of part and fixture. All are in the task frame.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from rohil_workcell.assembly.kits import Kit
from rohil_workcell.pose import Pose

UPRIGHT_RAD = np.radians(12)
LIFTED_M = 0.05
HOVER_M = (0.005, 0.015)
"""How far beside and above the hole a placed peg may be."""
SEATED_M = 0.0015
GRASP_REACH_M = 0.013
GRASP_WIDTH_M = (-0.002, 0.0045)
"""How much wider than the part the fingers stand when they hold it. A nut may be held by its corners."""
LET_GO_M = (0.01, 0.03)
"""A part is let go once the fingers stand this much wider than it, or the hand is this far from it."""
FULL_TURN = 2 * np.pi
BLOCK_SIZE = 28
"""Numbers that the policy sees for each pair."""


@dataclass(frozen=True)
class Places:
    """Poses of things that stand, or are held, more or less upright."""

    position: np.ndarray
    yaw: np.ndarray
    tilt: np.ndarray

    @classmethod
    def of(cls, position: np.ndarray, rotation: np.ndarray) -> Self:
        yaw = np.arctan2(rotation[..., 1, 0], rotation[..., 0, 0])
        return cls(position, yaw, np.arccos(rotation[..., 2, 2].clip(-1, 1)))

    @classmethod
    def on_one_bench(cls, poses: list[Pose | None]) -> Self:
        """What is not seen is NaN."""
        matrices = np.array([[pose.matrix if pose else np.full((4, 4), np.nan) for pose in poses]])
        return cls.of(matrices[..., :3, 3], matrices[..., :3, :3])

    def where(self, chosen: np.ndarray, other: "Places") -> "Places":
        return Places(
            np.where(chosen[..., None], self.position, other.position),
            np.where(chosen, self.yaw, other.yaw),
            np.where(chosen, self.tilt, other.tilt),
        )


@dataclass(frozen=True)
class Hand:
    position: np.ndarray
    yaw: np.ndarray
    velocity: np.ndarray
    force_n: np.ndarray
    opening_m: np.ndarray


def off_symmetry(angle: np.ndarray, sides: int) -> np.ndarray:
    """The smallest turn that does the same as `angle` to a shape with so many sides."""
    if not sides:
        return np.zeros_like(angle)
    period = FULL_TURN / sides
    return (angle + period / 2) % period - period / 2


def turned_about_z(vectors: np.ndarray, angle: np.ndarray) -> np.ndarray:
    flat = (vectors[..., 0] + 1j * vectors[..., 1]) * np.exp(1j * angle)
    return np.stack([flat.real, flat.imag, vectors[..., 2]], axis=-1)


def sideways(vectors: np.ndarray) -> np.ndarray:
    return np.hypot(vectors[..., 0], vectors[..., 1])


class Facts:
    def __init__(
        self, kit: Kit, hand: Hand, closing: np.ndarray, parts: Places, fixtures: Places, turned: np.ndarray
    ) -> None:
        """`closing` is what the gripper was last told. `turned` is how far each nut has run down its thread."""
        self.kit, self.hand, self.closing, self.parts, self.fixtures = kit, hand, closing[:, None], parts, fixtures
        self.to_part = parts.position + np.array([0, 0, kit.grasp_m]) - hand.position[:, None]
        self.to_mouth = fixtures.position + np.array([0, 0, kit.mouth_m]) - parts.position
        self.grasp_angle = off_symmetry(parts.yaw - hand.yaw[:, None], kit.sides)
        self.fit_angle = off_symmetry(fixtures.yaw - parts.yaw, kit.fit_sides)
        self.height, self.tilt = parts.position[..., 2], parts.tilt
        self.to_turn = np.maximum(kit.turns * FULL_TURN - turned, 0)
        self.slack = hand.opening_m[:, None] - kit.width_m
        self.distance = np.linalg.norm(self.to_part, axis=-1)
        fits = (self.slack > GRASP_WIDTH_M[0]) & (self.slack < GRASP_WIDTH_M[1])
        self.held = self.closing & fits & (self.distance < GRASP_REACH_M)

    @property
    def depth(self) -> np.ndarray:
        """Of the part's underside below the fixture's mouth."""
        return self.to_mouth[..., 2]

    @property
    def upright(self) -> np.ndarray:
        return self.tilt < UPRIGHT_RAD

    @property
    def seated(self) -> np.ndarray:
        centred = sideways(self.to_mouth) < self.kit.shaft_m / 2
        return centred & self.upright & (self.depth > self.kit.seat_m - SEATED_M)

    @property
    def let_go(self) -> np.ndarray:
        return (~self.closing & (self.slack > LET_GO_M[0])) | (self.distance > LET_GO_M[1])

    def done(self, action: str) -> np.ndarray:
        """The success predicate of a basic skill."""
        if action == "pick":
            return self.held & self.upright & (self.height > LIFTED_M)
        if action == "place" and not self.kit.turns:
            over = (sideways(self.to_mouth) < HOVER_M[0]) & (self.depth > -HOVER_M[1])
            return self.held & self.upright & over
        return self.seated & self.let_go & ((self.to_turn == 0) | (action != "screw"))

    def observation(self) -> np.ndarray:
        """One block for each pair. Offsets come coarse and fine, since the last millimetre decides."""
        hand = self.hand
        own = np.column_stack([hand.velocity / 0.1, np.tanh(hand.force_n / 15), hand.position[:, 2] / 0.1, hand.yaw])
        scalars = (
            2 * self.grasp_angle,
            2 * self.fit_angle,
            self.height / 0.1,
            np.tanh(2 * self.tilt),
            np.tanh(self.to_turn / 2),
            self.held,
            self.slack / 0.04,
            self.closing,
        )
        blocks = [
            self.to_part / 0.1,
            np.tanh(self.to_part / 0.01),
            self.to_mouth / 0.1,
            np.tanh(self.to_mouth / 0.01),
            np.stack(np.broadcast_arrays(*scalars), axis=-1),
            own[:, None].repeat(self.held.shape[1], axis=1),
        ]
        return np.concatenate(blocks, axis=-1, dtype=np.float32).reshape(len(own), -1)
