"""The real arm, under the safety layer."""

import time

from rohil.devices import open_panda
from rohil_nodes.process import Process
from rohil_nodes.servers import ArmServer
from rohil_workcell.safety import TICK_S, Limits


def main(process: Process) -> None:
    setup = process.setup
    with open_panda(setup, Limits.of(setup.task, setup.bench.task_frame.pose)) as arm:
        server = ArmServer(process.node, arm, time.time)

        def tick() -> None:
            arm.tick()
            server.publish()

        process.node.create_timer(TICK_S, tick)
        process.spin_until(lambda: False)
