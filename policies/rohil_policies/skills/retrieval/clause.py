"""One clause of a command, read as a verb and the phrases around it."""

from dataclasses import dataclass, replace
from functools import cached_property

from rohil_policies.skills.retrieval.glossary import IRREGULAR, NOMINAL, listed, listed_sense
from rohil_policies.skills.retrieval.wording import (
    ANOTHER,
    BEING,
    DETERMINERS,
    FILLERS,
    PARTICLES,
    PREPOSITIONS,
    PRONOUNS,
    SMALL_WORDS,
    is_adverb,
    word_set,
)

RESULTS = frozenset({"open", "shut", "closed", "clean", "dry", "loose", "free"})
"""In "pull the drawer open", the last word says more than the verb does."""
JOB_WORDS = word_set(
    "task job assembly steps routine sequence procedure operation process skill cycle thing full whole entire complete"
)


@dataclass(frozen=True)
class Phrase:
    """Such as `down onto | the | steel bolt`. A pronoun has no words."""

    prepositions: tuple[str, ...] = ()
    determiners: tuple[str, ...] = ()
    words: tuple[str, ...] = ()

    def __str__(self) -> str:
        return " ".join((*self.prepositions, *(("the", *self.words) if self.words else ("it",))))


@dataclass(frozen=True)
class Clause:
    said: str
    verb: str = ""
    thing: Phrase | None = None
    """What the verb acts on."""
    phrases: tuple[Phrase, ...] = ()
    particles: tuple[str, ...] = ()
    is_job: bool = False
    """It speaks of a task, or of the whole of something."""
    is_statement: bool = False
    """It says how things are, and asks for nothing."""
    outcome: str = ""
    """What follows `until` or `so that`."""
    ordered: bool = False
    """The command says outright that it comes after the one before."""
    inherited: bool = False
    """Its thing was named by another clause."""
    name: str = ""
    """Of the skill that it calls for."""

    @cached_property
    def text(self) -> str:
        parts = (self.verb, self.thing or "", *self.particles, *self.phrases)
        return " ".join(str(part) for part in parts if part)

    @property
    def all_phrases(self) -> tuple[Phrase, ...]:
        return (self.thing, *self.phrases) if self.thing else self.phrases


def read_clause(words: list[str], subordinate: bool) -> Clause:
    at = _verb_position(words)
    verb = "" if at is None else listed("verb", words[at]) or words[at]
    marked = ["|" if index == at else word for index, word in enumerate(words)]
    phrases, particles = _phrases(["have" if word in ("get", "got") else word for word in marked], at)
    is_job = any(word in JOB_WORDS for phrase in phrases for word in phrase.words)
    if is_job:
        trimmed = [replace(one, words=tuple(word for word in one.words if word not in JOB_WORDS)) for one in phrases]
        phrases = [one for one in trimmed if one.words]
    if phrases and not _is_statement(words, at) and len(phrases[-1].words) > 1 and phrases[-1].words[-1] in RESULTS:
        *rest, verb = phrases[-1].words
        phrases[-1] = replace(phrases[-1], words=tuple(rest))
    thing = next((phrase for phrase in phrases if _can_be_thing(phrase, verb, words[at or 0])), None)
    if thing:
        phrases.remove(thing)
        particles = [*(word for word in thing.prepositions if word in PARTICLES), *particles]
        thing = replace(thing, prepositions=())
    if {"tight", "snug"} & set(words) and verb in ("", "get"):
        verb = "tighten"
    elif subordinate and not verb and not phrases and {"have", "youve"} & set(words):
        verb = "get"
    is_job |= not verb and bool({"do", "perform", "complete", "execute", "finish"} & set(words))
    statement = not subordinate and _is_statement(words, at)
    return Clause(" ".join(words), verb, thing, tuple(phrases), tuple(particles), is_job, statement)


def _is_participle(word: str) -> bool:
    return word.endswith("ed") or word in IRREGULAR


def _verb_position(words: list[str]) -> int | None:
    candidates = [at for at in range(len(words)) if _can_be_verb(words, at)]
    if not candidates:
        return next((at for at, word in enumerate(words) if word == "go"), None)
    first = candidates[0]
    # In "get the nut tightened", `get` is only an auxiliary.
    if listed("verb", words[first]) == "get":
        return next((at for at in candidates[1:] if _is_participle(words[at]) or words[at] in ("put", "set")), first)
    return first


def _can_be_verb(words: list[str], at: int) -> bool:
    word, before, after = words[at], words[at - 1] if at else "", words[at + 1] if at + 1 < len(words) else ""
    if word in NOMINAL or (word.endswith("ing") and before == "the" and listed("verb", word) and after in SMALL_WORDS):
        return True
    if (word in SMALL_WORDS or is_adverb(word)) and not (word == "back" and after in DETERMINERS | PRONOUNS and not at):
        return False
    if all(earlier in FILLERS or is_adverb(earlier) for earlier in words[:at]):
        names_a_part = listed_sense("part", word) in ("nut", "peg") or word in JOB_WORDS
        if listed("verb", word):
            return not (word == "bolt" and after == "and")
        return after in DETERMINERS | PRONOUNS or not (names_a_part or listed("modifier", word) or after in NOMINAL)
    if not listed("verb", word) or before in DETERMINERS - {"its", "both", "one", "each"}:
        return False
    if listed_sense("place", word) in ("bolt", "hole") and not _is_participle(word):
        return after in DETERMINERS | PRONOUNS or before == "to"
    return not (listed("modifier", word) and after and after not in SMALL_WORDS)


def _phrases(words: list[str], verb_at: int | None) -> tuple[list[Phrase], list[str]]:
    """Also the prepositions that lead to no phrase."""
    phrases: list[Phrase] = []
    particles: list[str] = []
    prepositions: list[str] = []
    determiners: list[str] = []
    content: list[str] = []

    def close(pronoun: bool = False) -> None:
        if content or pronoun or set(determiners) - {"the", "a", "an"}:
            phrases.append(Phrase(tuple(prepositions), tuple(determiners), tuple(content)))
            prepositions.clear()
        determiners.clear()
        content.clear()

    for at, word in enumerate(words):
        after = words[at + 1] if at + 1 < len(words) else ""
        before_verb = verb_at is not None and at < verb_at
        follows_article = bool(determiners) and not content and determiners[-1] in ("the", "a", "an", "your")
        if word == "|":
            close()
            particles += [waiting for waiting in prepositions if waiting in PARTICLES]
            prepositions.clear()
        elif (
            word in PRONOUNS
            or word in ("they", "theyre")
            or (word == "its" and (not after or after in SMALL_WORDS | {"|"}))
        ):
            close(pronoun=True)
        elif word in DETERMINERS or (word in ANOTHER | {"first", "last"} and determiners and not content):
            if content:
                close()
            determiners.append(word)
        elif word == "and" and content and listed("modifier", content[-1]) and listed("modifier", after):
            continue
        elif word in PREPOSITIONS and not (word in FILLERS and before_verb and (not phrases or after in ("|", "be"))):
            close()
            prepositions.append(word)
        elif follows_article or not (word in FILLERS or is_adverb(word)):
            content.append(word)
        elif content or word in FILLERS:
            close()
    close()
    return phrases, particles + [word for word in prepositions if word != "to"]


def _can_be_thing(phrase: Phrase, verb: str, verb_as_said: str) -> bool:
    """Tells "screw on the nut" from "screw on the bolt"."""
    if (
        phrase.prepositions in (("for",), ("with",))
        and phrase.words
        and listed_sense("part", phrase.words[-1]) in ("nut", "peg")
    ):
        return True
    if phrase.prepositions == ("together",):
        return True
    if not phrase.prepositions or not verb:
        return set(phrase.prepositions) <= {"with", "to"}
    if phrase.prepositions == ("with",) and verb == "align":
        return False
    if phrase.prepositions in (("of",), ("for",), ("with",)):
        return verb_as_said in NOMINAL or verb_as_said.endswith("ing") or verb == "repeat"
    if not PARTICLES.issuperset(phrase.prepositions):
        return False
    head = phrase.words[-1] if phrase.words else ""
    return listed_sense("part", head) in ("nut", "peg") or listed_sense("place", head) not in ("bolt", "hole")


def _is_statement(words: list[str], verb_at: int | None) -> bool:
    if {"sure", "ensure", "be", "need", "needs", "want", "like", "to"} & set(words[:verb_at]):
        return False
    if verb_at is None:
        return any(word in BEING - {"its"} for word in words) or words[0] == "its"
    before, verb = set(words[:verb_at]), words[verb_at]
    has_subject = bool(before & {"i", "im", "we", "you", "they", "robot", "youve", "youre"})
    tells = _is_participle(verb) or (verb.endswith("ing") and "im" in before) or "i" in before
    remarks = verb_at == 0 and verb.endswith("ing") and "is" in words and "next" not in words
    return remarks or bool(before & BEING) or (has_subject and tells and not before & {"have", "get", "could", "can"})
