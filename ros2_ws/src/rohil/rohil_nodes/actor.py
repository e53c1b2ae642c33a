"""The actor node."""

from std_msgs.msg import UInt64

from rohil import session
from rohil.output import print_result
from rohil.progress import console
from rohil.remote.link import RemoteLearner
from rohil.remote.outbox import Outbox
from rohil_nodes import topics
from rohil_nodes.clients import ros_workcell
from rohil_nodes.learner_link import RosLearner
from rohil_nodes.process import Process


def _remote_learner(process: Process) -> RemoteLearner:
    """The courier is not on this graph's network, so the console hears of the updates from here."""
    outbox, updates = Outbox(process.plan.run), topics.UPDATES.publisher(process.node)
    process.node.create_timer(1, lambda: updates.publish(UInt64(data=outbox.standing.updates)))
    return RemoteLearner(outbox, process.spin_until)


def main(process: Process) -> None:
    console.print(f"namespace: {process.node.get_namespace()}")
    plan, cell = process.plan, ros_workcell(process)
    if plan.mode in ("eval", "deploy"):
        result = session.evaluate(plan, cell)
    else:
        result = session.train(plan, cell, lambda: _remote_learner(process) if plan.remote else RosLearner(process))
    if plan.mode == "train" and plan.robot == "sim" and not plan.attended:
        result |= session.evaluate(session.judged_by_scene(plan), cell)
    print_result(result, plan.as_json)
