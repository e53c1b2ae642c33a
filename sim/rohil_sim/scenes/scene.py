"""What every scene gives the simulator and the scripted operator."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from rohil_sim.mjcf import Element, add
from rohil_sim.panda import ROBOT_CONTACT
from rohil_workcell.pose import Pose

FACING_DOWN = np.diag([1.0, -1.0, -1.0])


@dataclass(frozen=True, eq=False, kw_only=True)
class BenchScene(ABC):
    """A part that the gripper holds, and a fixture. The fixture's joints are all the state that it has."""

    shift_m: float
    turn_deg: float
    """The fixture moves by up to this much along x and y, and about z, each episode."""
    tip_m: tuple[float, float, float] = (0, 0, 0.03)
    """The part's working point, in the tool's frame."""
    grasp_width_m: float = 0.016

    def draw_offset(self, rng: np.random.Generator) -> Pose:
        reach = np.array([self.shift_m, self.shift_m, 0, 0, 0, np.radians(self.turn_deg)])
        return Pose.from_vector(rng.uniform(-reach, reach))

    def draw_joints(self, rng: np.random.Generator) -> np.ndarray:
        """As a person would leave the fixture before an episode."""
        return np.empty(0)

    def next_joints(self, joints: np.ndarray, error: np.ndarray, pressing_n: float, moved_m: float) -> np.ndarray:
        """What rigid bodies do not do by themselves, once a tick."""
        return joints

    def error(self, part_in_fixture: Pose) -> np.ndarray:
        """The move, in the fixture's axes, that would put the part's tip upright at the fixture's origin."""
        return (part_in_fixture @ Pose(np.array(self.tip_m))).error_to(Pose(rotation=FACING_DOWN))

    @abstractmethod
    def add_part(self, assets: Element, part: Element) -> None: ...

    @abstractmethod
    def add_fixture(self, assets: Element, fixture: Element, height_m: float) -> None:
        """Its origin is `height_m` above the table."""

    @abstractmethod
    def succeeded(self, error: np.ndarray, joints: np.ndarray) -> bool: ...

    @abstractmethod
    def remaining_m(self, error: np.ndarray, joints: np.ndarray) -> float:
        """How far from done it looks to someone who watches."""

    @abstractmethod
    def is_on_course(self, error: np.ndarray, joints: np.ndarray) -> bool:
        """Whether someone who helps would now let go."""

    @abstractmethod
    def next_move(self, error: np.ndarray, joints: np.ndarray) -> np.ndarray:
        """Where a person would head, from where the tip is."""

    def _add_handle(self, part: Element, end_m: float) -> None:
        """What the fingers hold, down to `end_m` from the tool's frame."""
        shape = {"size": (0.004, self.grasp_width_m / 2, 0.015), "pos": (0, 0, end_m - 0.015)}
        add(part, "geom", type="box", material="blue", mass=0.01, **shape, **ROBOT_CONTACT)


def add_box(body: Element, material: str, low_mm: tuple, high_mm: tuple, **attributes: object) -> None:
    low, high = np.divide(low_mm, 1000), np.divide(high_mm, 1000)
    add(body, "geom", type="box", size=(high - low) / 2, pos=(high + low) / 2, material=material, **attributes)
