"""A plug, fixed in the gripper, and a chamfered socket of the same outline."""

from dataclasses import dataclass

import numpy as np

from rohil_sim.mjcf import VISUAL, Element, add
from rohil_sim.panda import ROBOT_CONTACT
from rohil_workcell.pose import Pose

FACING_DOWN = np.diag([1.0, -1.0, -1.0])


@dataclass(frozen=True, eq=False)
class Insertion:
    """The socket's frame is at the centre of its mouth, with z pointing out."""

    outline_m: np.ndarray
    """The plug's convex cross-section in the socket's frame, anticlockwise."""
    clearance_m: float
    """On each side."""
    chamfer_m: float
    seated_m: float
    """How deep the tip must be for success."""
    bore_m: float
    shift_m: float
    turn_deg: float
    """The socket moves by up to this much along x and y, and about z, each episode."""
    tip_m: float = 0.03
    """From the tool's frame to the plug's tip."""
    grasp_width_m: float = 0.016

    def draw_offset(self, rng: np.random.Generator) -> Pose:
        reach = np.array([self.shift_m, self.shift_m, 0, 0, 0, np.radians(self.turn_deg)])
        return Pose.from_vector(rng.uniform(-reach, reach))

    def error(self, part_in_socket: Pose) -> np.ndarray:
        """The move, in the socket's axes, that would put the plug's tip squarely in the mouth."""
        tip = part_in_socket @ Pose(np.array([0, 0, self.tip_m]))
        return tip.error_to(Pose(rotation=FACING_DOWN))

    def succeeded(self, error: np.ndarray) -> bool:
        in_bore = (abs(error[:2]) < abs(self.outline_m).max(axis=0)).all()
        return bool(in_bore and error[2] >= self.seated_m)

    def remaining_m(self, error: np.ndarray) -> float:
        """How far from done it looks to someone who watches."""
        misaligned = np.linalg.norm(error[:2]) + 0.03 * np.linalg.norm(error[3:])
        return float(2 * misaligned + self.seated_m - error[2])

    def is_on_course(self, error: np.ndarray) -> bool:
        """Whether only pushing remains."""
        return bool(error[2] > self.chamfer_m and np.linalg.norm(error[:2]) < 0.003)

    def next_move(self, error: np.ndarray) -> np.ndarray:
        """What a person would do: come down a funnel, lifting again if off centre, then push home."""
        slack_m = self.clearance_m + self.chamfer_m / 2
        misaligned = np.linalg.norm(error[:2]) + 0.02 * np.linalg.norm(error[3:])
        if self.is_on_course(error) or misaligned < 1.5 * slack_m:
            return error + np.array([0, 0, -self.bore_m - 0.005, 0, 0, 0])
        return error + np.array([0, 0, min(0.6 * misaligned, 0.015) + 0.001, 0, 0, 0])

    def add_part(self, assets: Element, part: Element) -> None:
        metal_m, outline = self.bore_m + 0.003, self.outline_m @ FACING_DOWN[:2, :2]
        corners = np.vstack([_at_height(outline, self.tip_m), _at_height(outline, self.tip_m - metal_m)])
        add(assets, "mesh", name="plug", vertex=corners)
        add(part, "geom", type="mesh", mesh="plug", material="steel", mass=0.005, **ROBOT_CONTACT)
        grip = {"size": (0.004, self.grasp_width_m / 2, 0.015), "pos": (0, 0, self.tip_m - metal_m - 0.015)}
        add(part, "geom", type="box", material="blue", mass=0.01, **grip, **ROBOT_CONTACT)

    def add_fixture(self, assets: Element, fixture: Element, height_m: float) -> None:
        bore, mouth = self._widened(self.clearance_m), self._widened(self.clearance_m + self.chamfer_m)
        rim = self._widened(self.clearance_m + self.chamfer_m + 0.001)
        case = rim * (0.024, 0.03) / abs(rim).max(axis=0)
        top, floor = 0.0, -self.bore_m
        rings = {
            "steel": [(bore, floor), (bore, -self.chamfer_m), (mouth, top), (rim, top), (rim, floor)],
            "case": [(rim, top), (rim, floor), (case, top), (case, floor)],
        }
        # MuJoCo collides convex shapes only, so each ring is one piece per edge of the outline.
        for material, loops in rings.items():
            for edge in range(len(bore)):
                name = f"{material}{edge}"
                corners = [_at_height(loop[[edge - 1, edge]], z) for loop, z in loops]
                add(assets, "mesh", name=name, vertex=np.vstack(corners))
                add(fixture, "geom", type="mesh", mesh=name, material=material)
        add(assets, "mesh", name="stand", vertex=np.vstack([_at_height(case, z) for z in (floor, -height_m)]))
        add(fixture, "geom", type="mesh", mesh="stand", material="case")
        lining = (*abs(bore).max(axis=0), 0.0002)
        add(fixture, "geom", type="box", size=lining, pos=(0, 0, floor), material="rubber", **VISUAL)

    def _widened(self, gap_m: float) -> np.ndarray:
        """The outline with every edge moved out by `gap_m`."""
        edges = self.outline_m - np.roll(self.outline_m, 1, axis=0)
        before = edges[:, ::-1] * (1, -1) / np.linalg.norm(edges, axis=1, keepdims=True)
        after = np.roll(before, -1, axis=0)
        return self.outline_m + gap_m * (before + after) / (1 + (before * after).sum(axis=1, keepdims=True))


def _at_height(points: np.ndarray, z: float) -> np.ndarray:
    return np.column_stack([points, np.full(len(points), z)])


# 12 by 4.5 mm, as USB-A, with two corners bevelled so that it enters only one way round.
USB_INSERTION = Insertion(
    outline_m=np.array([(2.25, -6), (2.25, 6), (0.75, 6), (-2.25, 3), (-2.25, -3), (0.75, -6)]) / 1000,
    clearance_m=0.0007,
    chamfer_m=0.001,
    seated_m=0.008,
    bore_m=0.01,
    shift_m=0.02,
    turn_deg=10,
)
