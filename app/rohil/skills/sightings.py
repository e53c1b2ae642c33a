"""Where the objects of a job are: seen by their markers, taught by touch, or remembered."""

import time
from collections.abc import Container

import numpy as np

from rohil.guiding import guide
from rohil.skills.memory import Left
from rohil.skills.starts import holds_part
from rohil_workcell.assembly.env import Objects, hand_of
from rohil_workcell.assembly.facts import Hand, Places
from rohil_workcell.assembly.jobs import TASK, Job
from rohil_workcell.assembly.tracking import Tracker
from rohil_workcell.control import Workcell
from rohil_workcell.errors import DeviceError, InputError
from rohil_workcell.pose import Pose, rotation_matrix
from rohil_workcell.task import Placement

TOUCH_ERROR_M = 0.01


class Sightings:
    """The `Objects` of one episode. Until it is `under_way`, what is touched or remembered counts as seen."""

    def __init__(self, job: Job, cell: Workcell, markers: Objects, marked: Container[str], left: Left | None) -> None:
        self._job, self._cell, self._markers, self._marked = job, cell, markers, marked
        self._names, self._part = (*job.fixture_names, *job.part_names), job.part_names[0]
        self._placed: dict[str, Pose] = {}
        self._in_hand: Pose | None = None
        self.under_way = False
        if left and job.actions[0] != "pick":  # A pick begins another assembly, and anything may have been moved.
            self._placed[job.fixture_names[0]] = left.fixture.pose
            if left.held and holds_part(job, self.hand()):
                self._in_hand = left.part.pose
            elif not left.held:
                self._placed[self._part] = left.part.pose

    def hand(self) -> Hand:
        return hand_of(self._cell.arm.state(), self._cell.task_frame)

    def pose_of(self, name: str) -> Pose | None:
        if name == self._part and self._in_hand and not self.under_way:
            return self._tool() @ self._in_hand
        if name in self._marked:
            return self._markers.pose_of(name)
        return None if self.under_way else self._placed.get(name)

    def poses(self) -> dict[str, Pose]:
        return self._poses_of(self._names)

    def teach_the_rest(self) -> None:
        """By touch. Whatever a touch cannot mend is refused first."""
        self._poses_of(tuple(name for name in self._names if name in self._marked))
        unknown = [name for name in self._names if self.pose_of(name) is None]
        if self._part in unknown and holds_part(self._job, self.hand()):
            raise InputError(
                f"nothing tells where the {self._part} sits in the hand; put it down, and let a skill pick it"
            )
        for name in unknown:
            self._placed[name] = self._touch(name)
        if unknown and self._job.actions[0] == "pick":
            guide(self._cell, TASK, "to about 10 cm above the table, pointing down")

    def left_by(self, tracker: Tracker, succeeded: bool) -> Left | None:
        """After a failure, only a part that is still held is surely where it was believed to be."""
        unseen = Places.on_one_bench([None] * self._job.pairs)
        facts = tracker.update(self.hand(), unseen, unseen)
        held = bool(facts.held.any())
        pair = int(facts.held.argmax()) if held else -1
        part, fixture = (_upright(each.position[0, pair], each.yaw[0, pair]) for each in (facts.parts, facts.fixtures))
        places = {"part": self._tool().inverse() @ part if held else part, "fixture": fixture}
        placements = {name: Placement.of(pose) for name, pose in places.items()}
        return Left(kit=self._job.kit.name, at=time.time(), held=held, **placements) if held or succeeded else None

    def _poses_of(self, names: tuple[str, ...]) -> dict[str, Pose]:
        poses = {name: pose for name in names if (pose := self.pose_of(name))}
        if missing := [name for name in names if name not in poses]:
            raise DeviceError(f"there is no fresh pose of: {', '.join(missing)}; let a camera see the marker")
        return poses

    def _touch(self, name: str) -> Pose:
        """A touch gives place and yaw. The height is known: on the table, or for a nut to screw, on its bolt."""
        kit = self._job.kit
        turned = ", its fingers facing two flats" * bool(kit.sides if name in self._job.part_names else kit.fit_sides)
        tool = self._cell.task_frame.inverse() @ guide(self._cell, TASK, f"to the middle of the top of {name}{turned}")
        seated = name == self._part and self._job.actions[0] == "screw"
        underside_m = seated * (kit.mouth_m - kit.seat_m)
        top_m = underside_m + (kit.height_m if name in self._job.part_names else kit.mouth_m)
        if abs(tool.position[2] - top_m) > TOUCH_ERROR_M:
            raise InputError(
                f"{name} was touched {100 * tool.position[2]:.1f} cm above the table, but its top is at "
                f"{100 * top_m:.1f} cm; touch it with the point between the fingertips, or check task_frame and the kit"
            )
        return _upright(np.append(tool.position[:2], underside_m), Places.on_one_bench([tool]).yaw.item())

    def _tool(self) -> Pose:
        return self._cell.task_frame.inverse() @ self._cell.arm.state().pose


def _upright(position: np.ndarray, yaw: float) -> Pose:
    return Pose(position, rotation_matrix([0, 0, yaw]))
