"""A plug, fixed in the gripper, and a chamfered socket of the same outline."""

from dataclasses import dataclass

import numpy as np

from rohil_sim.mjcf import VISUAL, Element, add
from rohil_sim.panda import ROBOT_CONTACT
from rohil_sim.scenes.scene import FACING_DOWN, BenchScene, add_box


@dataclass(frozen=True, eq=False, kw_only=True)
class Insertion(BenchScene):
    """The socket's frame is at the centre of its mouth, with z pointing out."""

    outline_m: np.ndarray
    """The plug's convex cross-section in the socket's frame, anticlockwise."""
    clearance_m: float
    """On each side."""
    chamfer_m: float
    seated_m: float
    """How deep the tip must be for success."""
    bore_m: float
    case_m: tuple[float, float] = (0.024, 0.03)
    """Half the width and length of what surrounds the socket."""
    materials: tuple[str, str, str] = ("steel", "steel", "case")
    """Of the plug, the socket's rim and its case."""

    def succeeded(self, error: np.ndarray, joints: np.ndarray) -> bool:
        in_bore = (abs(error[:2]) < abs(self.outline_m).max(axis=0)).all()
        return bool(in_bore and error[2] >= self.seated_m)

    def remaining_m(self, error: np.ndarray, joints: np.ndarray) -> float:
        misaligned = np.linalg.norm(error[:2]) + 0.03 * np.linalg.norm(error[3:])
        return float(2 * misaligned + self.seated_m - error[2])

    def is_on_course(self, error: np.ndarray, joints: np.ndarray) -> bool:
        """Only pushing remains."""
        return bool(error[2] > self.chamfer_m and np.linalg.norm(error[:2]) < 0.003)

    def next_move(self, error: np.ndarray, joints: np.ndarray) -> np.ndarray:
        """Come down a funnel, lifting again if off centre, then push home."""
        slack_m = self.clearance_m + self.chamfer_m / 2
        misaligned = np.linalg.norm(error[:2]) + 0.02 * np.linalg.norm(error[3:])
        if self.is_on_course(error, joints) or misaligned < 1.5 * slack_m:
            return error + np.array([0, 0, -self.bore_m - 0.005, 0, 0, 0])
        return error + np.array([0, 0, min(0.6 * misaligned, 0.015) + 0.001, 0, 0, 0])

    def add_part(self, assets: Element, part: Element) -> None:
        tip_m, metal_m, outline = self.tip_m[2], self.bore_m + 0.003, self.outline_m @ FACING_DOWN[:2, :2]
        corners = np.vstack([_at_height(outline, tip_m), _at_height(outline, tip_m - metal_m)])
        add(assets, "mesh", name="plug", vertex=corners)
        add(part, "geom", type="mesh", mesh="plug", material=self.materials[0], mass=0.005, **ROBOT_CONTACT)
        self._add_handle(part, tip_m - metal_m)

    def add_fixture(self, assets: Element, fixture: Element, height_m: float) -> None:
        bore, mouth = self._widened(self.clearance_m), self._widened(self.clearance_m + self.chamfer_m)
        rim = self._widened(self.clearance_m + self.chamfer_m + 0.001)
        case = rim * self.case_m / abs(rim).max(axis=0)
        top, floor, bottom = 0.0, -self.bore_m, -max(height_m, 2 * self.bore_m)
        rings = (
            [(bore, floor), (bore, -self.chamfer_m), (mouth, top), (rim, top), (rim, floor)],
            [(rim, top), (rim, floor), (case, top), (case, floor)],
        )
        # MuJoCo collides convex shapes only, so each ring is one piece per edge of the outline.
        for material, loops in zip(self.materials[1:], rings, strict=True):
            for edge in range(len(bore)):
                name = f"{material}{edge}"
                corners = [_at_height(loop[[edge - 1, edge]], z) for loop, z in loops]
                add(assets, "mesh", name=name, vertex=np.vstack(corners))
                add(fixture, "geom", type="mesh", mesh=name, material=material)
        add(assets, "mesh", name="stand", vertex=np.vstack([_at_height(case, z) for z in (floor, bottom)]))
        add(fixture, "geom", type="mesh", mesh="stand", material=self.materials[2])
        lining = (*abs(bore).max(axis=0), 0.0002)
        add(fixture, "geom", type="box", size=lining, pos=(0, 0, floor), material="rubber", **VISUAL)

    def _widened(self, gap_m: float) -> np.ndarray:
        """The outline with every edge moved out by `gap_m`."""
        edges = self.outline_m - np.roll(self.outline_m, 1, axis=0)
        before = edges[:, ::-1] * (1, -1) / np.linalg.norm(edges, axis=1, keepdims=True)
        after = np.roll(before, -1, axis=0)
        return self.outline_m + gap_m * (before + after) / (1 + (before * after).sum(axis=1, keepdims=True))


class MemorySlot(Insertion):
    """The plug is a memory module, held by its ends, and the socket stands on a circuit board."""

    def add_part(self, assets: Element, part: Element) -> None:
        (thick, long), tip = abs(self.outline_m).max(axis=0) * 1000, self.tip_m[2] * 1000
        add_box(part, "board", (-thick, -long, 0), (thick, long, tip), mass=0.015, **ROBOT_CONTACT)
        skin = {"mass": 0, **VISUAL}
        add_box(part, "gold", (-thick - 0.05, 1 - long, tip - 3), (thick + 0.05, long - 1, tip), **skin)
        for y in (-29, -13.5, 2, 17.5):
            add_box(part, "rubber", (-thick - 1, y, 6), (thick + 1, y + 11.5, 19), **skin)

    def add_fixture(self, assets: Element, fixture: Element, height_m: float) -> None:
        super().add_fixture(assets, fixture, 0)
        top = -self.bore_m * 1000 - 1
        add_box(fixture, "board", (-55, -65, min(-height_m * 1000, 2 * top)), (55, 65, top))
        for material, x, y, size in (("rubber", 16, -26, 14), ("steel", 20, 14, 9), ("rubber", -30, 8, 16)):
            add_box(fixture, material, (x, y, top), (x + size, y + size, top + 2))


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

# 68 by 1.2 mm, as a SO-DIMM.
RAM_INSERTION = MemorySlot(
    outline_m=np.array([(0.6, -34), (0.6, 34), (-0.6, 34), (-0.6, -34)]) / 1000,
    clearance_m=0.0004,
    chamfer_m=0.001,
    seated_m=0.005,
    bore_m=0.006,
    case_m=(0.0045, 0.04),
    materials=("board", "shell", "rubber"),
    shift_m=0.015,
    turn_deg=8,
    grasp_width_m=0.068,
)
