"""Finding the stored skill whose description says what a clause says."""

from dataclasses import dataclass, replace

import numpy as np

from rohil_policies.skills.card import Skill
from rohil_policies.skills.retrieval.clause import Clause, Phrase
from rohil_policies.skills.retrieval.glossary import Glossary, as_text, listed_sense, stems
from rohil_policies.skills.retrieval.sbert import Vectors

MIN_COSINE = {"clause": 0.55, "verb": 0.565, "thing": 0.62, "place": 0.45}
CANDIDATES = 12
TIE = 0.05
FAMILY = {
    "grasp": "take",
    "take": "take",
    "put": "put",
    "align": "put",
    "push": "put",
    "join": "put",
    "turn": "turn",
    "undo": "undo",
}
OPPOSITES = [
    (set(one.split()), set(other.split()))
    for one, other in (
        ("on", "off"),
        ("in into inside", "out from"),
        ("up raise lift", "down lower"),
        ("open", "close closed shut lock"),
        ("push press", "pull"),
        ("left", "right"),
        ("top upper", "bottom lower"),
        ("front", "rear back"),
        ("big large", "small little"),
        ("fill load", "empty drain"),
        ("start", "stop"),
        ("tighten", "loosen"),
        ("on onto", "under below beside behind"),
    )
]


@dataclass(frozen=True)
class Description:
    skill: Skill
    clauses: tuple[Clause, ...]
    in_full: Clause | None = None
    """Where `clauses` are only the skill's name: its description, which a command must not contradict either."""


def texts_of(clause: Clause) -> list[str]:
    """All that is embedded to compare it."""
    nouns = [_noun(phrase) for phrase in clause.all_phrases if phrase.words]
    return [clause.text, *nouns, *([as_text("verb", clause.verb)] if clause.verb else [])]


class Descriptions:
    """Clauses that differ in one word have a high cosine, so verbs and nouns are also compared one by one."""

    def __init__(self, descriptions: list[Description], vectors: Vectors, glossary: Glossary) -> None:
        self._descriptions, self._vectors, self._glossary = descriptions, vectors, glossary
        self._openings = vectors.keep([description.clauses[0].text for description in descriptions])
        self._named = {one.skill.name: one for one in descriptions if not one.in_full}

    def best(self, clauses: list[Clause], min_cosine: float) -> tuple[Description, float] | None:
        """For the first of `clauses`, and as many more as the description has."""
        cosines = self._openings @ self._vectors[clauses[0].text]
        # Among equals, the newest.
        nearest = np.argsort(cosines, kind="stable")[::-1][:CANDIDATES]
        scored = [(self._descriptions[at], float(cosines[at])) for at in nearest] + self._called_by(clauses[0])
        if near := [(one, cosine) for one, cosine in scored if cosine >= min_cosine]:
            self._vectors.prepare(texts_of(clauses[0]))
        fits = [(one, cosine) for one, cosine in near if self._fits_all(clauses, one)]
        if not fits:
            return None
        best, cosine = max(fits, key=lambda fit: (len(fit[0].clauses), round(fit[1], 4), *rank(fit[0].skill)))
        # "Press the button" fits a red one's skill and a green one's alike.
        rivals = [one for one, other in fits if one.skill != best.skill and (other > cosine - TIE or cosine < 0.95)]
        return None if any(_contradict(best.clauses[0], one.clauses[0]) for one in rivals) else (best, cosine)

    def _called_by(self, asked: Clause) -> list[tuple[Description, float]]:
        """A name may stand for its description's verb, as in "park the module". No word that is only like it may."""
        if not (named := self._named.get(asked.verb)):
            return []
        reworded = replace(named.clauses[0], verb=asked.verb)
        if not (asked.phrases or asked.particles):  # The name says where to.
            reworded = replace(reworded, phrases=(), particles=())
        return [(Description(named.skill, (reworded,)), self._cosine(asked.text, reworded.text))]

    def _fits_all(self, clauses: list[Clause], description: Description) -> bool:
        pairs = list(zip(clauses, description.clauses, strict=False))
        if description.in_full and _contradict(clauses[0], description.in_full):
            return False
        return len(pairs) == len(description.clauses) and all(self._fits(asked, stored) for asked, stored in pairs)

    def _fits(self, asked: Clause, stored: Clause) -> bool:
        if asked.text == stored.text:
            return True
        return (
            not _contradict(asked, stored)
            and self._cosine(asked.text, stored.text) >= MIN_COSINE["clause"]
            and self._verbs_agree(asked, stored)
            and (asked.thing is not None or bool(asked.phrases))
            and all(self._is_mentioned(phrase, asked, stored) for phrase in asked.all_phrases)
        )

    def _verbs_agree(self, asked: Clause, stored: Clause) -> bool:
        if not (asked.verb and stored.verb):
            return asked.is_job and not asked.verb
        families = [self._family(clause) for clause in (asked, stored)]
        if "undo" in families:
            return families[0] == families[1]
        if asked.verb in _words(stored) or (families[0] is not None and families[0] == families[1]):
            return True
        return self._cosine(as_text("verb", asked.verb), as_text("verb", stored.verb)) >= MIN_COSINE["verb"]

    def _family(self, clause: Clause) -> str | None:
        sense = listed_sense("verb", clause.verb) or ""
        if not sense and self._glossary.sense("verb", clause.verb) == "undo":
            return "undo"
        family = FAMILY.get(sense)
        return "undo" if family in ("take", "put") and {"out", "off", "apart"} & _words(clause) else family

    def _is_mentioned(self, phrase: Phrase, asked: Clause, stored: Clause) -> bool:
        if not phrase.words:
            return phrase is not asked.thing
        words = _words(stored)
        if phrase is not asked.thing and listed_sense("place", phrase.words[-1]) == "hand":
            return True
        if phrase is asked.thing or phrase.prepositions == ("and",):
            role, others = "thing", stored.all_phrases[:1] if phrase is asked.thing else stored.phrases
            words = {stem for other in others for word in other.words for stem in stems(word)}
        else:
            role, others = "place", stored.phrases
            if listed_sense("place", phrase.words[-1]) == "hole" and self._family(stored) in ("put", "undo"):
                return not others or any(listed_sense("place", word) == "hole" for word in words)
        if all(words.intersection(stems(word)) for word in _noun(phrase).split()):
            return True
        return any(self._cosine(_noun(phrase), _noun(other)) >= MIN_COSINE[role] for other in others if other.words)

    def _cosine(self, one: str, other: str) -> float:
        return float(self._vectors[one] @ self._vectors[other])


def rank(skill: Skill) -> tuple[float, int]:
    """The best measured, and then the newest."""
    return -1 if skill.success_rate is None else skill.success_rate, skill.id


def _noun(phrase: Phrase) -> str:
    """Without colour and the like, which would make a red cup much like a red block."""
    kept = [word for word in phrase.words[:-1] if listed_sense("modifier", word) in (None, "other")]
    return " ".join((*kept, phrase.words[-1]))


def _words(clause: Clause) -> set[str]:
    return set(clause.text.split())


def _contradict(one: Clause, other: Clause) -> bool:
    only_one, only_other = _words(one) - _words(other), _words(other) - _words(one)
    for words, rest in ((only_one, only_other), (only_other, only_one)):
        if any(words & side and rest & opposite for side, opposite in OPPOSITES):
            return True
    return bool({_label(word) for word in only_one} & {_label(word) for word in only_other} - {None})


def _label(word: str) -> str | None:
    """The kind of a word that tells one of several like things from the rest."""
    if len(word) == 1 or any(character.isdigit() for character in word):
        return "number"
    return "colour" if listed_sense("modifier", word) == "colour" else None
