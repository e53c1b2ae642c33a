"""The learner node."""

import os
from typing import Any

from rohil_msgs import msg
from std_msgs.msg import UInt64

from rohil.session import layout_of
from rohil_nodes import topics
from rohil_nodes.conversions import byte_array
from rohil_nodes.process import Process
from rohil_policies.compute import choose_device
from rohil_policies.data.run import RunFolder
from rohil_policies.data.tensors import pack
from rohil_policies.hil.intake import PUBLISH_UPDATES, Intake
from rohil_policies.hil.learner import Learner


class LearnerNode:
    def __init__(self, process: Process, learner: Learner) -> None:
        self._process, self._learner = process, learner
        self._intake, self._has_news = Intake(learner), True
        self._weights, self._updates = topics.WEIGHTS.publisher(process.node), topics.UPDATES.publisher(process.node)
        topics.ADD_EPISODE.serve(process.node, self._add)
        topics.SAVE.serve(process.node, self._save)

    def spin(self) -> None:
        learner = self._learner
        while True:
            self._process.spin_once(0 if learner.owed else 0.1)
            if learner.owed:
                learner.update()
                # In stepped time the actor takes only the weights that end an episode's updates.
                due = learner.updates % PUBLISH_UPDATES == 0 and not self._process.plan.stepped
                self._has_news = due or not learner.owed
            if self._has_news:
                self._publish()

    def _add(self, request: Any) -> None:
        if self._intake.take(request.number, request.episode.tobytes(), request.more):
            self._has_news = not request.more

    def _save(self, _request: Any) -> dict[str, Any]:
        self._learner.save()
        return {"success": True}

    def _publish(self) -> None:
        learner, self._has_news = self._learner, False
        weights = byte_array(pack(learner.weights().arrays, "weights"))
        self._weights.publish(msg.Weights(weights=weights, **self._intake.standing()))
        self._updates.publish(UInt64(data=learner.updates))


def _make_way() -> None:
    """Whatever drives or watches the robot comes first, and its 1 kHz loop always has a core without us."""
    os.sched_setscheduler(0, os.SCHED_IDLE, os.sched_param(0))
    cores = sorted(os.sched_getaffinity(0))
    os.sched_setaffinity(0, cores[1:] or cores)


def main(process: Process) -> None:
    plan, folder = process.plan, RunFolder(process.plan.run)
    if not plan.stepped:
        _make_way()
    with folder.locked("learner"):
        learner = Learner(folder, plan.training, layout_of(plan.task), choose_device(plan.simulator.device))
        try:
            LearnerNode(process, learner).spin()
        finally:
            learner.save()
