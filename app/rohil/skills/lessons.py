"""From a command to a new skill."""

from typing import Any

from rohil.skills.choosing import Search, job_to_learn
from rohil.skills.learning import learn
from rohil.skills.requests import Learning
from rohil_policies.skills.space import SkillSpace
from rohil_policies.work import Progress


def learn_command(space: SkillSpace, search: Search, asked: Learning, progress: Progress) -> dict[str, Any]:
    sources = search(asked.text).sources
    job = job_to_learn(sources, asked.text, asked.kit)
    settings = asked.model_dump(include={"name", "seed", "max_steps", "algorithm"})
    learned = learn(space, job, sources, asked.text, **settings, progress=progress)
    card = learned.skill.model_dump(include={"id", "name", "kit", "success_rate", "episodes", "steps"})
    return card | {"sources": [skill.name for skill in sources], "seconds": round(learned.seconds, 1)}
