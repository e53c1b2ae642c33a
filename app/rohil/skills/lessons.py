"""From a command to a new skill."""

import time
from pathlib import Path
from typing import Any

from rohil.progress import console
from rohil.rewards.generated import read_reward
from rohil.rewards.scenes import BUILT_IN, components_in
from rohil.rewards.searching import Search as RewardSearch
from rohil.rewards.searching import Writer
from rohil.skills.choosing import Search, job_to_learn
from rohil.skills.learning import learn, network_for, new_card
from rohil.skills.requests import Learning
from rohil_policies.language.program import RefusedError
from rohil_policies.rewards.reader import Reader
from rohil_policies.rewards.search import Budget
from rohil_policies.skills.card import Skill
from rohil_policies.skills.space import SkillSpace
from rohil_policies.work import Progress
from rohil_sim.assembly.rewards import written_reward
from rohil_sim.physics.simulator import MUJOCO, Simulator
from rohil_workcell.assembly.jobs import Job
from rohil_workcell.errors import InputError

BUDGET = Budget(candidates=4, rounds=3, steps=36 * 1024, until_reliable=True)
"""Smaller than the paper's, since each candidate starts from the sources."""


def learn_command(
    space: SkillSpace,
    search: Search,
    asked: Learning,
    progress: Progress,
    writer: Writer = Writer(),  # noqa: B008 (it is a tuple)
    reward_file: Path | None = None,
    simulator: Simulator = MUJOCO,
) -> dict[str, Any]:
    started, sources = time.monotonic(), search(asked.text).sources
    job = job_to_learn(sources, asked.text, asked.kit)
    new_card(space, job, asked.name, asked.text, sources)  # A name that is taken should not cost a search.
    if not reward_file and asked.reward == "generated":
        reward_file = _generate(space, job, sources, asked, writer, progress)
    reward = read_reward(reward_file, job) if reward_file else written_reward
    settings = asked.model_dump(include={"name", "seed", "max_steps", "algorithm"})
    try:
        skill = learn(
            space, job, sources, asked.text, **settings, reward=reward, progress=progress, simulator=simulator
        )
    except RefusedError as refusal:  # In a state that the samples did not have.
        raise InputError(f"{reward_file}: {refusal}") from None
    return skill.model_dump(include={"id", "name", "kit", "success_rate", "episodes", "steps"}) | {
        "sources": [source.name for source in sources],
        "reward": str(reward_file or "written"),
        "seconds": round(time.monotonic() - started, 1),
    }


def _generate(
    space: SkillSpace, job: Job, sources: list[Skill], asked: Learning, writer: Writer, progress: Progress
) -> Path:
    progress("reading the command", 0, 1)
    reader, needed = Reader(), "; ".join(map(str, components_in(job)))
    try:
        read = "; ".join(map(str, reader.components(asked.text, BUILT_IN)))
    except InputError as refusal:
        read = str(refusal)
    if read != needed:  # `run` will find the skill by its sources' steps, so those are what it has to do.
        console.print(f"the command's sources differ from its reading ({read}), and they decide")
    console.print(needed)
    start, numbers = network_for(space, job, sources, asked.seed), tuple(source.id for source in sources)
    search = RewardSearch(asked.text, job, writer, BUDGET, asked.seed, start, numbers)
    return Path(search.run(search.folder_under(space.folder / "rewards"), progress)["reward"])
