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


def run_errand(executor: Executor, cell: Workcell, plan: SkillPlan, errand: Errand) -> dict[str, Any]:
    """Ctrl-C ends it early, with the trials so far."""
    skill, results, told = SkillSpace(plan.space).get(str(plan.skill)), list[Trial](), [""]

    def tell(stage: str, _done: int, _total: int) -> None:
        if stage != told[0]:
            console.print(stage)
        told[0] = stage

    with suppress(KeyboardInterrupt):
        for episode in range(errand.episodes):
            if episode and plan.robot == "real" and plan.assembles:
                ask(cell, plan.task, "set the parts up for the next episode", {Button.GO})
            trial, report = executor.execute(
                skill, errand.asked.model_copy(update={"seed": errand.asked.seed + episode}), tell
            )
            results.append(trial)
            console.print(report["error"] or f"{skill.name} succeeded")
    if not results:
        raise KeyboardInterrupt
    return summary(skill, results, plan.task.period_s)


def summary(skill: Skill, results: list[Trial], period_s: float) -> dict[str, Any]:
    return {"skill": skill.name} | summarise(results, period_s) | {"steps": sum(trial.steps for trial in results)}
