"""The objects of an assembly bench over ROS, as the node that runs skills sees them."""

import math

from rohil_msgs import srv

from rohil.skills.plan import OBJECT_NAMES
from rohil.skills.requests import Running
from rohil_nodes import conversions as convert
from rohil_nodes import topics
from rohil_nodes.clients import Caller
from rohil_nodes.process import Process
from rohil_workcell.assembly.jobs import Job
from rohil_workcell.control import Workcell
from rohil_workcell.errors import InputError
from rohil_workcell.pose import Pose

FRESH_S = 0.5
SETTLE_PERIODS = 5


class RosObjects:
    def __init__(self, process: Process, cell: Workcell) -> None:
        self._process, self._clock, self._to_task = process, cell.clock, cell.task_frame.inverse()
        self._simulated = process.setup.robot == "sim"
        topic = topics.SIMULATED_OBJECT if self._simulated else topics.OBJECT_POSE
        self._newest = {name: topics.Latest(process.node, topic.of(name)) for name in OBJECT_NAMES}
        self.staged_at = -math.inf

    def pose_of(self, name: str) -> Pose | None:
        newest, now = self._newest[name], self._clock.now()
        if self._simulated:  # It sends every pose, but DDS does not order across topics.
            oldest = max(self.staged_at, now - (1e-6 if self._process.setup.stepped else FRESH_S))
            self._process.spin_until(lambda: convert.stamp_of(newest.message) > oldest)
        elif abs(now - convert.stamp_of(newest.message)) > FRESH_S:
            return None
        pose = convert.to_pose(newest.message.pose)
        return (
            self._to_task @ pose if pose.is_finite() and newest.message.header.frame_id == convert.BASE_FRAME else None
        )


class RosStage:
    def __init__(self, process: Process, cell: Workcell, objects: RosObjects) -> None:
        self._stage, self._cell, self._objects = Caller(process, topics.STAGE_JOB), cell, objects

    def __call__(self, job: Job, seed: int, asked: Running) -> None:
        what = {"scene": job.kit.scene, "kit": job.kit.name, "actions": job.actions}
        answer = self._stage(srv.StageJob.Request(**what, seed=seed, noisy=asked.noisy, in_place=asked.in_place))
        if answer.error:
            raise InputError(answer.error)
        self._objects.staged_at = convert.stamp_of(answer)
        for _ in range(SETTLE_PERIODS * asked.in_place):  # The fingers may still be on their way.
            self._cell.clock.wait_period()
        while self._cell.arm.state().stamp <= self._objects.staged_at:
            self._cell.clock.wait_period()
