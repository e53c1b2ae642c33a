"""`rohil skills run` in one process, with no operator and no ROS."""

from itertools import islice
from pathlib import Path
from typing import Any

from rohil.devices import open_workcell
from rohil.policy import load_policy
from rohil.runs import Run
from rohil.session import make_env
from rohil.skills.acting import stored_network
from rohil.skills.choosing import job_of
from rohil.skills.errand import summary
from rohil.skills.judging import judge
from rohil.skills.plan import Errand, SkillArguments, setup_for
from rohil_policies.hil.evaluation import Trial, trials
from rohil_policies.skills.card import Skill
from rohil_policies.work import Progress, tracked


def run_simulated(
    skill: Skill, folder: Path, arguments: SkillArguments, errand: Errand, progress: Progress
) -> dict[str, Any]:
    asked, episodes = errand.asked, errand.episodes
    setup = setup_for(arguments, None if skill.scene else Run.open(folder))
    if skill.scene:
        job = job_of(skill, asked.kit)
        result = judge(job, stored_network(job, folder).act, episodes, asked.seed, asked.noisy, progress=progress)
        return {"skill": skill.name, "kit": job.kit.name} | result
    with open_workcell(setup) as (cell, _), make_env(setup.task.judged_by_scene(), cell) as env:
        played = islice(trials(env, load_policy(folder), asked.seed, cell.scene), episodes)
        results = [Trial.of(episode) for episode in tracked("trials", played, episodes, progress)]
    return summary(skill, results, setup.task.period_s)
