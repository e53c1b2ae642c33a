"""Driving the arm from pose to pose under the safety layer, and photographing the board at each."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from rohil_calibration.board import Board
from rohil_calibration.calibration import Lens, Mount
from rohil_calibration.hand_eye import View
from rohil_calibration.poses import PROBES_DEG, TOUR_POSES, find_pivot, probes, tour
from rohil_calibration.reach import OutOfReachError, WaryLoop
from rohil_calibration.solve import Survey
from rohil_workcell.control import Workcell
from rohil_workcell.devices import ArmCommand, Camera, Cue, Frame, Role
from rohil_workcell.errors import DeviceError, InputError
from rohil_workcell.pose import Pose
from rohil_workcell.reset import Resetter
from rohil_workcell.task import Task

POSES = 1 + len(PROBES_DEG) + TOUR_POSES
STILL = (1e-4, np.radians(0.03))
STILL_S = 0.3
"""The tool stays within STILL for this long before a frame's stamp, which may lag its exposure."""
PATIENCE_S = 5.0
_CUE = Cue(Role.RESET, "calibrating")


class _RestlessError(DeviceError):
    pass


@dataclass(frozen=True)
class Progress:
    done: int
    total: int
    corners: int
    """How many were found at this pose; 0 if the board was not seen."""


def collect(
    cell: Workcell,
    task: Task,
    camera: Camera,
    mount: Mount,
    board: Board,
    on_progress: Callable[[Progress], object] = lambda progress: None,
) -> Survey:
    """Wait for GO, visit the poses and return to the start.

    `task` is a `calibration_task`, whose limits `cell.arm` has in the base frame. `camera` gives raw frames.
    """
    visit = _Visit(replace(cell, cameras={}, task_frame=Pose()), task, camera, board, on_progress)
    start = task.reset.pose.pose
    try:
        lens = visit.begin()
        for pose in probes(start):
            visit.look_from(pose)
        for pose in tour(start, find_pivot(visit.views, lens, mount)):
            visit.look_from(pose)
        visit.go_home()
    finally:
        cell.arm.command(ArmCommand())
    return Survey(board, lens, visit.views)


class _Visit:
    def __init__(
        self, cell: Workcell, task: Task, camera: Camera, board: Board, on_progress: Callable[[Progress], object]
    ) -> None:
        self._loop = WaryLoop(cell, task)
        self._resetter = Resetter(self._loop, task)
        self._camera, self._board, self._on_progress = camera, board, on_progress
        self._start, self._start_joints = task.reset.pose.pose, self._loop.state.joints
        self._done = 0
        self._last: Frame | None = None
        self.views: list[View] = []

    def begin(self) -> Lens:
        self._loop.wait_for_operator("stand clear: the arm will move around the board")
        self.go_home()
        self._start_joints = self._loop.state.joints
        frame = self._photograph(self._start)
        if not self.views:
            raise InputError("the board is not seen; guide the arm until the board fills the image, 15 to 30 cm away")
        self._loop.cell.arm.tare()
        height, width = frame.color.shape[:2]
        return Lens((width, height), frame.intrinsics.astype(float), np.zeros(5))

    def go_home(self) -> None:
        self._resetter.run(self._start)

    def look_from(self, pose: Pose) -> None:
        """Or from as near as the joints allow."""
        reached = self._reaches(pose)
        try:
            self._photograph(self._loop.state.pose)
        except _RestlessError:
            self._report(0)
        if not reached:  # From there, the straight way to the next pose may lead further out.
            self.go_home()

    def _reaches(self, pose: Pose) -> bool:
        self._loop.watch(self._start_joints)
        try:
            self._resetter.run(pose)
        except OutOfReachError:
            return False
        finally:
            self._loop.stop_watching()
        return True

    def _photograph(self, pose: Pose) -> Frame:
        while (frame := self._still_frame(pose)) is None:
            self._loop.wait_for_operator(self._loop.interruption() or "the operator took over the calibration")
            self._resetter.run(pose)
        if corners := self._board.find(frame.color):
            self.views.append(View(self._loop.state.pose, corners))
        self._last = frame
        self._report(len(corners or ()))
        return frame

    def _report(self, corners: int) -> None:
        self._done += 1
        self._on_progress(Progress(self._done, POSES, corners))

    def _still_frame(self, pose: Pose) -> Frame | None:
        """A frame taken while the tool stood where it stands now; None if interrupted."""
        loop, clock = self._loop, self._loop.cell.clock
        rest, rest_since, deadline = loop.state.pose, clock.now(), clock.now() + PATIENCE_S
        while clock.now() < deadline:
            loop.tick(ArmCommand(pose), _CUE)
            if loop.interruption() or loop.operator_in_control:
                return None
            if np.greater(rest.distance_to(loop.state.pose), STILL).any():
                rest, rest_since = loop.state.pose, clock.now()
            elif frame := self._frame_after(rest_since + STILL_S):
                return frame
        if clock.now() - rest_since < PATIENCE_S / 2:
            raise _RestlessError("the arm does not come to rest; check the payload, and that nothing pulls on it")
        raise DeviceError("the camera gives no new image; check its cable")

    def _frame_after(self, stamp: float) -> Frame | None:
        if self._loop.cell.clock.now() < stamp or (frame := self._camera.read()) is None:
            return None
        frozen = self._last is not None and np.array_equal(frame.color, self._last.color)
        return None if frozen or frame.stamp < stamp else frame
