"""The skills of a space, arranged for queries. A skill is read and embedded once."""

from collections import defaultdict

import numpy as np

from rohil_policies.skills.card import Skill
from rohil_policies.skills.retrieval.assembly import named_scenes, read_requests
from rohil_policies.skills.retrieval.clause import Clause
from rohil_policies.skills.retrieval.command import read_command
from rohil_policies.skills.retrieval.descriptions import Description, Descriptions, rank, texts_of
from rohil_policies.skills.retrieval.glossary import Glossary, listed_sense
from rohil_policies.skills.retrieval.sbert import Vectors
from rohil_policies.skills.retrieval.steps import TAKING
from rohil_policies.skills.retrieval.wording import split_words
from rohil_policies.skills.space import FIRST_USER_ID

SHIPPED_HEAD_START = 0.05
"""How much nearer to a clause a user's description must be than a shipped skill's."""


class Catalogue:
    def __init__(self, vectors: Vectors, glossary: Glossary) -> None:
        self._vectors, self._glossary = vectors, glossary
        self._skills: list[Skill] = []
        self._read: dict[int, tuple[Skill, list[str], list[Description]]] = {}
        self._arrange()

    def update(self, skills: list[Skill]) -> None:
        if skills == self._skills:
            return
        new = [skill for skill in skills if skill.id not in self._read or self._read[skill.id][0] != skill]
        readings = [_readings(skill) for skill in new]
        clauses = [clause for descriptions in readings for one in descriptions for clause in one.clauses]
        self._vectors.keep([skill.description for skill in new] + [text for one in clauses for text in texts_of(one)])
        for skill, descriptions in zip(new, readings, strict=True):
            own = [one for one in descriptions if not self._only_names_assembly_steps(one)]
            self._read[skill.id] = skill, _spoken(split_words(skill.description)), own
        self._skills = skills
        self._arrange()

    def doing(self, scene: str | None, actions: tuple[str, ...]) -> list[Skill]:
        """Best first."""
        return self._doing.get((scene, actions), [])

    def nearest_basic(self, scene: str | None, action: str, text: str) -> Skill | None:
        if not (skills := self.doing(scene, (action,))):
            return None
        rows, head_starts = self._basic[scene, action]
        return skills[(rows @ self._vectors[text] + head_starts).round(4).argmax()]

    def shipped_in(self, scene: str) -> list[Skill]:
        return [skill for skill in self._skills if skill.id < FIRST_USER_ID and skill.scene == scene]

    def quoted(self, words: list[str]) -> Skill | None:
        """The skill with just this description, however hard that is to read."""
        return max(self._quoted.get(" ".join(_spoken(words)), []), key=rank, default=None)

    def _arrange(self) -> None:
        self.named = {skill.name: skill for skill in self._skills}
        self.words: set[str] = set()
        self._doing: dict[tuple[str | None, tuple[str, ...]], list[Skill]] = defaultdict(list)
        self._quoted: dict[str, list[Skill]] = defaultdict(list)
        descriptions = []
        for skill, words, own in (self._read[skill.id] for skill in self._skills):
            self.words.update(words, skill.name.split("_"))
            self._doing[skill.scene, skill.actions].append(skill)
            self._quoted[" ".join(words)].append(skill)
            descriptions += own
        self._basic: dict[tuple[str | None, str], tuple[np.ndarray, np.ndarray]] = {}
        for (scene, actions), skills in self._doing.items():
            skills.sort(key=rank, reverse=True)
            if len(actions) == 1:
                head_starts = np.array([SHIPPED_HEAD_START * (skill.id < FIRST_USER_ID) for skill in skills])
                self._basic[scene, actions[0]] = self._vectors.keep([one.description for one in skills]), head_starts
        self.descriptions = Descriptions(descriptions, self._vectors, self._glossary)

    def _only_names_assembly_steps(self, description: Description) -> bool:
        """Such a skill is found by its actions, which is stricter: "pick up the bolt" is near "pick up the nut"."""
        scenes = named_scenes(list(description.clauses))
        return description.skill.model == "network" and all(
            read_requests(clause, self._glossary, scenes) for clause in description.clauses
        )


def _readings(skill: Skill) -> list[Description]:
    described = _clauses(skill.description)
    readings = [Description(skill, described)]
    # "Pick up the cup and put it on the shelf" also answers to "put the cup on the shelf".
    if len(described) > 1 and described[1].inherited and listed_sense("verb", described[0].verb) in TAKING:
        readings.append(Description(skill, described[1:]))
    if skill.model == "taught" and "_" in skill.name:
        readings.append(Description(skill, _clauses(skill.name.replace("_", " ")), next(iter(described), None)))
    return [reading for reading in readings if reading.clauses]


def _clauses(text: str) -> tuple[Clause, ...]:
    return tuple(clause for clause in read_command(split_words(text), ()) if clause.text)


def _spoken(words: list[str]) -> list[str]:
    return [word for word in words if word not in (".", ",")]
