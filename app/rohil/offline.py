"""Training and evaluating in one process, in simulation and without ROS."""

from rohil import session
from rohil.devices import build_world, open_workcell
from rohil.plan import Plan
from rohil_policies.compute import choose_device
from rohil_policies.data.run import RunFolder
from rohil_policies.hil.learner import Learner


def train(plan: Plan) -> session.Result:
    folder, device = RunFolder(plan.run), choose_device(plan.simulator.device)
    with folder.locked("learner"), open_workcell(plan) as (cell, _):
        learner = Learner(folder, plan.training, session.layout_of(plan.task), device)
        try:
            return session.train(plan, cell, lambda: learner, device)
        finally:
            learner.save()


def evaluate(plan: Plan) -> session.Result:
    world = build_world(plan)
    world.sees_depth = False  # Only recordings use it.
    with open_workcell(plan, world=world) as (cell, _):
        return session.evaluate(session.judged_by_scene(plan), cell, world.relight)
