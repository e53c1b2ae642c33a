"""Training and evaluating in one process, in simulation and without ROS."""

from rohil import session
from rohil.devices import open_workcell
from rohil.plan import Plan
from rohil_policies.data.run import RunFolder
from rohil_policies.hil.learner import Learner


def train(plan: Plan) -> session.Result:
    folder = RunFolder(plan.run)
    with folder.locked("learner"), open_workcell(plan) as (cell, _):
        learner = Learner(folder, plan.training, session.layout_of(plan.task))
        try:
            return session.train(plan, cell, lambda: learner)
        finally:
            learner.save()


def evaluate(plan: Plan) -> session.Result:
    with open_workcell(plan) as (cell, _):
        return session.evaluate(session.judged_by_scene(plan), cell)
