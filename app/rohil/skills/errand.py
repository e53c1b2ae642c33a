"""`rohil skills run` with a person at it: some episodes on a graph's arm, which then ends."""

from contextlib import suppress
from typing import Any

from rohil.progress import console
from rohil.skills.execution import Executor
from rohil.skills.narration import ask
from rohil.skills.plan import Errand, SkillPlan
from rohil_policies.hil.evaluation import Trial, summarise
from rohil_policies.skills.card import Skill
from rohil_policies.skills.space import SkillSpace
from rohil_workcell.control import Workcell
from rohil_workcell.devices import Button
from rohil_workcell.errors import RohilError


def run_errand(executor: Executor, cell: Workcell, plan: SkillPlan, errand: Errand) -> dict[str, Any]:
    """Ctrl-C ends it early, with the trials so far. Once there are any, a refusal does not cost them either."""
    skill, results, told = SkillSpace(plan.space).get(str(plan.skill)), list[Trial](), [""]

    def tell(stage: str, _done: int, _total: int) -> None:
        if stage != told[0]:
            console.print(stage)
        told[0] = stage

    question = ""
    with suppress(KeyboardInterrupt):
        while len(results) < errand.episodes:
            if question:
                ask(cell, plan.task, question + " (G works the gripper)" * plan.task.gripper, {Button.GO})
            asked = errand.asked.model_copy(update={"seed": errand.asked.seed + len(results)})
            try:
                trial, report = executor.execute(skill, asked, tell)
            except RohilError as refusal:
                if not results:
                    raise
                console.print(str(refusal))
                if not cell.attended:
                    break
                console.print("put that right and press Enter, or end with Ctrl-C and keep the episodes so far")
                question = str(refusal)
            else:
                results.append(trial)
                console.print(report["error"] or f"{skill.name} succeeded")
                question = "set the parts up for the next episode" * (plan.robot == "real" and plan.assembles)
    if not results:
        raise KeyboardInterrupt
    return summary(skill, results, plan.task.period_s)


def summary(skill: Skill, results: list[Trial], period_s: float) -> dict[str, Any]:
    return {"skill": skill.name} | summarise(results, period_s) | {"steps": sum(trial.steps for trial in results)}
