"""A simulated world's arm on ROS, and the two ways in which its time passes."""

import time
from collections.abc import Callable
from typing import Protocol

from rohil_nodes import topics
from rohil_nodes.process import Process
from rohil_nodes.servers import ArmServer
from rohil_workcell.safety import TICK_S, SafeArm

MAX_CATCH_UP_S = 0.2


class World(Protocol):
    arm: SafeArm

    def now(self) -> float: ...

    def tick(self) -> None: ...

    def wait_period(self) -> None: ...


class WorldServer:
    def __init__(self, process: Process, world: World) -> None:
        self._process, self._world, self._earlier_s = process, world, 0.0
        self._arm = ArmServer(process.node, world.arm, self.now)

    def now(self) -> float:
        return self._earlier_s + self._world.now() if self._process.setup.stepped else time.time()

    def serve_instead(self, world: World) -> None:
        """Time goes on from where it stood."""
        self._earlier_s += self._world.now() - world.now()
        self._world = world
        self._arm.serve_instead(world.arm)

    def spin(self, publish: Callable[[], None]) -> None:
        """`publish` tells of the rest of the world, whenever time has passed."""
        (self._spin_stepped if self._process.setup.stepped else self._spin_in_real_time)(publish)

    def _spin_stepped(self, publish: Callable[[], None]) -> None:
        step = topics.Latest(self._process.node, topics.STEP)
        while True:
            publish()
            self._arm.publish()
            self._process.spin_until(lambda: step.message and self._arm.sequence >= step.message.data)
            step.message = None
            self._world.wait_period()

    def _spin_in_real_time(self, publish: Callable[[], None]) -> None:
        """Short of CPU, the world slows down as a whole. Commands, and a stop, are still heard at every tick."""
        due = time.monotonic()
        while True:
            self._world.tick()
            self._arm.publish()
            publish()
            due = max(due, time.monotonic() - MAX_CATCH_UP_S) + TICK_S
            self._process.spin_once(0)
            self._process.spin_for(due - time.monotonic())
