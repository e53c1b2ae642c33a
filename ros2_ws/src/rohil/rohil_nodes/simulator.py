"""The simulated arm, cameras and scene: one process owns the world."""

import time
from dataclasses import replace
from functools import partial
from typing import Any

from rohil.devices import build_world, simulated_cameras
from rohil_nodes import conversions as convert
from rohil_nodes import topics
from rohil_nodes.frames import publish_camera_mounts
from rohil_nodes.process import Process
from rohil_nodes.servers import ArmServer, CameraServer
from rohil_workcell.safety import TICK_S

MAX_CATCH_UP_S = 0.2


class SimulatorNode:
    def __init__(self, process: Process) -> None:
        self._process, plan, node = process, process.plan, process.node
        self._world = build_world(plan)
        self._cameras = simulated_cameras(self._world, plan)
        for camera in self._cameras.values():  # The first picture compiles shaders, which takes seconds.
            camera.read()
        self._servers = {name: CameraServer(node, name, plan.task.cameras.get(name)) for name in self._cameras}
        self._now = self._world.now if plan.stepped else time.time
        self._arm, self._sight = ArmServer(node, self._world.arm, self._now), topics.SIGHT.publisher(node)
        topics.RESET_SCENE.serve(node, self._reset)
        publish_camera_mounts(process)

    def spin_stepped(self) -> None:
        process, step = self._process, topics.Latest(self._process.node, topics.STEP)
        for name in self._cameras:
            topics.TRIGGER.of(name).subscribe(process.node, partial(self._photograph, name))
        while True:
            self._publish()
            process.spin_until(lambda: step.message and self._arm.sequence >= step.message.data)
            step.message = None
            self._world.wait_period()

    def spin_in_real_time(self) -> None:
        """Short of CPU, the world slows down as a whole. Commands, and a stop, are still heard at every tick."""
        process, world, due = self._process, self._world, time.monotonic()
        frames_due = dict.fromkeys(self._cameras, world.now())
        while True:
            world.tick()
            self._publish()
            for name in self._cameras:
                if world.now() - frames_due[name] > TICK_S / 2:
                    frames_due[name] += 1 / process.plan.bench.cameras[name].fps
                    self._photograph(name)
            due = max(due, time.monotonic() - MAX_CATCH_UP_S) + TICK_S
            process.spin_once(0)
            process.spin_for(due - time.monotonic())

    def _publish(self) -> None:
        self._sight.publish(convert.sight_message(self._world.sight(), self._now()))
        self._arm.publish()

    def _photograph(self, name: str, _trigger: Any = None) -> None:
        offset = self._now() - self._world.now()
        if frame := self._cameras[name].read():
            self._servers[name].publish(replace(frame, stamp=frame.stamp + offset))

    def _reset(self, request: Any) -> None:
        (self._world.restart if request.restart else self._world.shuffle)(request.seed)


def main(process: Process) -> None:
    simulator = SimulatorNode(process)
    (simulator.spin_stepped if process.plan.stepped else simulator.spin_in_real_time)()
