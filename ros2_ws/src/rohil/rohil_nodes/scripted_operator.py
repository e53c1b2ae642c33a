"""The scripted operator, speaking Joy as a SpaceMouse does."""

import time

from rohil_nodes import topics
from rohil_nodes.conversions import joy_message, stamp_of, to_sight
from rohil_nodes.process import Process
from rohil_sim.operator import ScriptedOperator
from rohil_workcell.devices import OperatorInput, Role

REPEAT_S = 0.02


def main(process: Process) -> None:
    setup, node = process.setup, process.node
    operator = ScriptedOperator(setup.task, setup.seed, setup.bench.task_frame.pose)
    joy = topics.JOY.publisher(node)
    cue, sight = topics.Latest(node, topics.CUE), topics.Latest(node, topics.SIGHT)
    response = OperatorInput()
    if not setup.stepped:
        node.create_timer(REPEAT_S, lambda: joy.publish(joy_message(response, time.time())))
    while True:
        process.spin_until(lambda: cue.message and stamp_of(sight.message) >= stamp_of(cue.message))
        response = operator.respond(Role(cue.message.role), to_sight(sight.message))
        if setup.stepped:
            joy.publish(joy_message(response, stamp_of(cue.message)))
        cue.message = None
