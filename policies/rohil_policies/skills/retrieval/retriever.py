"""The two questions that are put to a Skill Space in words."""

import re
import threading
from dataclasses import dataclass, replace

from rohil_policies.skills.card import MAX_TEXT_CHARACTERS, Skill
from rohil_policies.skills.retrieval.assembly import named_scenes, read_requests
from rohil_policies.skills.retrieval.catalogue import SHIPPED_HEAD_START, Catalogue
from rohil_policies.skills.retrieval.clause import Clause
from rohil_policies.skills.retrieval.command import read_command
from rohil_policies.skills.retrieval.descriptions import MIN_COSINE, texts_of
from rohil_policies.skills.retrieval.glossary import Glossary, as_text, listed, listed_sense
from rohil_policies.skills.retrieval.plan import Plan, Step
from rohil_policies.skills.retrieval.sbert import Vectors, encode
from rohil_policies.skills.retrieval.spelling import corrected
from rohil_policies.skills.retrieval.wording import ANOTHER, split_words
from rohil_policies.skills.space import SkillSpace
from rohil_workcell.errors import InputError

SAME_MEANING = 0.9
"""The cosine from which a description may take over a clause that also reads as an assembly step."""


@dataclass(frozen=True)
class Match:
    skill: Skill
    score: float
    """The cosine of its description and the clause that names or implies it."""


class Retriever:
    """Making one loads the model. It follows changes to the space, and threads may share it."""

    def __init__(self, space: SkillSpace) -> None:
        self._space, self._lock = space, threading.Lock()
        self._vectors = Vectors()
        self._glossary = Glossary(self._vectors)
        self._catalogue = Catalogue(self._vectors, self._glossary)
        self._catalogue.update(space.skills())
        encode(["The first pass is slow."])

    def find(self, text: str) -> list[Match]:
        """The source skills in order of execution. Empty unless every part of the command has one."""
        with self._lock:
            steps = self._steps(text)
            matches = [self._source(step) for step in steps]
            if None not in matches:
                return [match for match in matches if match]
            skill = _only_skill(steps)  # It has a step that no basic skill has.
            return [Match(skill, self._score(skill, steps[0]))] if skill else []

    def whole(self, text: str) -> Skill | None:
        """The one stored skill that does all of the command."""
        with self._lock:
            steps = self._steps(text)
            if skill := _only_skill(steps):
                return skill
            if len({step.scene for step in steps}) != 1 or steps[0].scene is None:
                return None
            alike = self._catalogue.doing(steps[0].scene, tuple(step.action for step in steps))
            return next(iter(alike), None)

    def _steps(self, text: str) -> list[Step]:
        _check(text)
        self._catalogue.update(self._space.skills())
        words, plan = split_words(text), Plan()
        if re.fullmatch(r"[a-z]\w*", name := text.strip()) and name in self._space:
            plan.add_skill(self._space.get(name), Clause(name, name=name))
            return plan.steps()
        clauses = read_command(corrected(words, self._catalogue.words), self._catalogue.named)
        if self._fill(plan, clauses) and (steps := plan.steps()):
            return steps
        plan = Plan()
        if skill := self._catalogue.quoted(words):
            plan.add_skill(skill, Clause(skill.name, name=skill.name))
        return plan.steps()

    def _fill(self, plan: Plan, clauses: list[Clause]) -> bool:
        """False as soon as a clause is not understood."""
        self._vectors.prepare(text for clause in clauses for text in _likely_needed(clause))
        scenes = named_scenes(clauses)
        while clauses:
            used = self._add_first(plan, clauses, scenes)
            if not used or not all(self._ends_well(clause) for clause in clauses[:used]):
                return False
            clauses = clauses[used:]
        return True

    def _add_first(self, plan: Plan, clauses: list[Clause], scenes: set[str]) -> int:
        """Returns how many clauses it took."""
        clause = clauses[0]
        if clause.name:
            plan.add_skill(self._catalogue.named[clause.name], clause)
            return 1
        if not clause.said:
            return 1
        if repeated := _repeated(clause):
            requests = read_requests(repeated, self._glossary, scenes) if repeated.thing else []
            return int((bool(requests) or not repeated.thing) and plan.repeat(requests[0].scene if requests else None))
        requests = read_requests(clause, self._glossary, scenes)
        needed = SAME_MEANING if requests else MIN_COSINE["clause"]
        described = None if clause.is_statement else self._catalogue.descriptions.best(clauses, needed)
        if described and (not requests or self._outdoes_basic_skills(described[1], clause, requests[0].scene)):
            plan.add_skill(described[0].skill, clause)
            return len(described[0].clauses)
        if requests:
            return int(all(plan.add_request(request, clause) for request in requests))
        return int(_may_be_remark(clause) and self._glossary.sense("remark", clause.said) == "courtesy")

    def _ends_well(self, clause: Clause) -> bool:
        return not clause.outcome or self._glossary.sense("outcome", clause.outcome) == "done"

    def _outdoes_basic_skills(self, cosine: float, clause: Clause, scene: str) -> bool:
        scores = (self._score(skill, Step(clause.text)) for skill in self._catalogue.shipped_in(scene))
        return cosine > max(scores, default=0) + SHIPPED_HEAD_START

    def _source(self, step: Step) -> Match | None:
        if step.skill and len(step.skill.actions) <= 1:
            return Match(step.skill, self._score(step.skill, step))
        skill = self._catalogue.nearest_basic(step.scene, step.action, step.text)
        return Match(skill, self._score(skill, step)) if skill else None

    def _score(self, skill: Skill, step: Step) -> float:
        return round(float(self._vectors[skill.description] @ self._vectors[step.text]), 4)


def _only_skill(steps: list[Step]) -> Skill | None:
    skill = steps[0].skill if steps else None
    once = skill and len(steps) == max(len(skill.actions), 1) and all(step.skill is skill for step in steps)
    return skill if once else None


def _repeated(clause: Clause) -> Clause | None:
    """For "do the same with the other nut" or "then the second one": a clause that names only the part."""
    if clause.verb == "repeat" and len(clause.all_phrases) <= 1:
        return Clause(clause.said, thing=next(iter(clause.all_phrases), None))
    is_bare = not (clause.verb or clause.phrases or clause.particles)
    return clause if is_bare and clause.thing and ANOTHER.intersection(clause.thing.determiners) else None


def _may_be_remark(clause: Clause) -> bool:
    """It neither names a part nor handles one."""
    handles = listed_sense("verb", clause.verb) not in (None, "other")
    return not handles and not named_scenes([replace(clause, thing=None) if clause.inherited else clause])


def _likely_needed(clause: Clause) -> list[str]:
    """A guess at what will be embedded, since each further pass costs as much as three more texts."""
    texts = [clause.text, clause.outcome]
    if clause.verb and not listed("verb", clause.verb):
        texts.append(as_text("motion" if clause.phrases else "verb", clause.verb))
    if named_scenes([replace(clause, phrases=())]) or not clause.thing:
        words = (word for phrase in clause.all_phrases for word in phrase.words)
        texts += [word for word in words if not any(listed(role, word) for role in ("part", "place", "modifier"))]
    else:
        texts = [
            *texts_of(clause),
            clause.outcome,
            *(word for word in clause.thing.words[-1:] if not listed("part", word)),
        ]
    if _may_be_remark(clause):
        texts.append(clause.said)
    return [text for text in texts if text]


def _check(text: str) -> None:
    if len(text) > MAX_TEXT_CHARACTERS:
        raise InputError(f"the command has {len(text):,} characters; the limit is {MAX_TEXT_CHARACTERS:,}")
    if not text.strip():
        raise InputError('the command is empty; say what to do, such as "pick up the nut"')
    if any(0xD800 <= ord(character) <= 0xDFFF for character in text):
        raise InputError("the command is not UTF-8 text; type it again")
