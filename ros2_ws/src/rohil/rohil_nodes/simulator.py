"""The simulated arm, cameras and scene: one process owns the world."""

from dataclasses import replace
from functools import partial
from typing import Any

from rohil.devices import build_world, simulated_cameras
from rohil_nodes import conversions as convert
from rohil_nodes import topics
from rohil_nodes.frames import publish_camera_mounts
from rohil_nodes.process import Process
from rohil_nodes.servers import CameraServer
from rohil_nodes.world_server import WorldServer
from rohil_workcell.safety import TICK_S


class SimulatorNode:
    def __init__(self, process: Process) -> None:
        self._setup, setup, node = process.setup, process.setup, process.node
        self._world = build_world(setup)
        self._cameras = simulated_cameras(self._world, setup)
        for camera in self._cameras.values():  # The first picture compiles shaders, which takes seconds.
            camera.read()
        self._servers = {name: CameraServer(node, name, setup.task.cameras.get(name)) for name in self._cameras}
        self._frames_due = {} if setup.stepped else dict.fromkeys(self._cameras, self._world.now())
        self._served, self._sight = WorldServer(process, self._world), topics.SIGHT.publisher(node)
        topics.RESET_SCENE.serve(node, self._reset)
        publish_camera_mounts(process)
        if setup.stepped:
            for name in self._cameras:
                topics.TRIGGER.of(name).subscribe(node, partial(self._photograph, name))

    def spin(self) -> None:
        self._served.spin(self._publish)

    def _publish(self) -> None:
        self._sight.publish(convert.sight_message(self._world.sight(), self._served.now()))
        for name, due in self._frames_due.items():
            if self._world.now() - due > TICK_S / 2:
                self._frames_due[name] += 1 / self._setup.bench.cameras[name].fps
                self._photograph(name)

    def _photograph(self, name: str, _trigger: Any = None) -> None:
        offset = self._served.now() - self._world.now()
        if frame := self._cameras[name].read():
            self._servers[name].publish(replace(frame, stamp=frame.stamp + offset))

    def _reset(self, request: Any) -> None:
        (self._world.restart if request.restart else self._world.shuffle)(request.seed)


def main(process: Process) -> None:
    SimulatorNode(process).spin()
