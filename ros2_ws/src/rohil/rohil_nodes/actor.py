"""The actor node."""

from rohil import session
from rohil.output import print_result
from rohil.progress import console
from rohil_nodes.clients import ros_workcell
from rohil_nodes.learner_link import RosLearner
from rohil_nodes.process import Process


def main(process: Process) -> None:
    console.print(f"namespace: {process.node.get_namespace()}")
    plan, cell = process.plan, ros_workcell(process)
    if plan.mode in ("eval", "deploy"):
        result = session.evaluate(plan, cell)
    else:
        result = session.train(plan, cell, lambda: RosLearner(process))
    if plan.mode == "train" and plan.robot == "sim" and not plan.attended:
        result |= session.evaluate(session.judged_by_scene(plan), cell)
    print_result(result, plan.as_json)
