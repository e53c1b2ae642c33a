"""The real arm, under the safety layer."""

import time

from rohil.devices import open_panda
from rohil_nodes.process import Process
from rohil_nodes.servers import ArmServer
from rohil_workcell.safety import TICK_S, Limits


def main(process: Process) -> None:
    plan = process.plan
    with open_panda(plan, Limits.of(plan.task, plan.bench.task_frame.pose)) as arm:
        server = ArmServer(process.node, arm, time.time)

        def tick() -> None:
            arm.tick()
            server.publish()

        process.node.create_timer(TICK_S, tick)
        process.spin_until(lambda: False)
