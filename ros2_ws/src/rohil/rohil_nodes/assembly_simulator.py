"""The simulated assembly bench. It serves the topics of the arm's node, and those of the markers'."""

import math
from typing import Any

from rohil_msgs import msg

from rohil.skills.plan import OBJECT_NAMES
from rohil_nodes import conversions as convert
from rohil_nodes import topics
from rohil_nodes.process import Process
from rohil_nodes.world_server import WorldServer
from rohil_sim.assembly.model import TASK_FRAME
from rohil_sim.assembly.world import AssemblyWorld
from rohil_workcell.assembly.jobs import Job
from rohil_workcell.assembly.kits import NUT, kit_for
from rohil_workcell.errors import InputError

POSES_EVERY_S = 0.1


class AssemblyNode:
    def __init__(self, process: Process) -> None:
        self._world = AssemblyWorld(Job(NUT, ("pick",)))
        self._job, self._published_at = self._world.job, -math.inf
        self._served, self._sight = WorldServer(process, self._world), topics.SIGHT.publisher(process.node)
        self._objects = {name: topics.SIMULATED_OBJECT.of(name).publisher(process.node) for name in OBJECT_NAMES}
        topics.STAGE_JOB.serve(process.node, self._stage)

    def spin(self) -> None:
        self._served.spin(self._publish)

    def _publish(self) -> None:
        if (now := self._served.now()) - self._published_at < POSES_EVERY_S:
            return
        self._published_at, succeeded = now, bool(self._job.succeeded(self._world.facts())[0])
        self._sight.publish(msg.Sight(header=convert.header(now), succeeded=succeeded))
        for name, publisher in self._objects.items():
            if pose := self._world.pose_of(name):
                publisher.publish(convert.stamped_pose(TASK_FRAME @ pose, now))

    def _stage(self, request: Any) -> dict[str, Any]:
        try:
            job = Job(kit_for(request.scene, request.kit), tuple(request.actions))
        except InputError as refusal:
            return {"error": str(refusal)}
        if not request.in_place:
            self._world = AssemblyWorld(job, request.noisy)
            self._world.restart(request.seed)
            self._served.serve_instead(self._world)
        elif job.kit != (there := self._world.job).kit or job.pairs > there.pairs:
            objects = ", ".join((*there.part_names, *there.fixture_names))
            return {"error": f"the simulated bench has only {objects}, of kit {there.kit.name}; drop in_place"}
        self._job = job
        return {"header": convert.header(self._served.now())}


def main(process: Process) -> None:
    AssemblyNode(process).spin()
