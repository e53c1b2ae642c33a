"""A command as clauses in order of execution."""

from collections.abc import Container
from dataclasses import replace

from rohil_policies.skills.retrieval.clause import Clause, Phrase, read_clause
from rohil_policies.skills.retrieval.glossary import NOMINAL, listed, listed_sense
from rohil_policies.skills.retrieval.order import EARLIER, FIRST, LAST, Segment, execution_order
from rohil_policies.skills.retrieval.steps import LOWERING
from rohil_policies.skills.retrieval.wording import (
    ADVERBS,
    ANOTHER,
    DETERMINERS,
    FILLERS,
    LINKS,
    PREPOSITIONS,
    PRONOUNS,
    QUESTION,
    REFUSALS,
    SMALL_WORDS,
    TAILS,
    is_adverb,
    plain,
)

RUN_ON_VERBS = frozenset({"place", "put", "screw", "tighten", "insert", "push", "align"})
AROUND_A_NAME = FILLERS | ADVERBS | {"run", "the", "skill", "task"}


def read_command(words: list[str], names: Container[str]) -> list[Clause]:
    """Empty for a command that is negated, conditional or a question."""
    text = plain(words)
    segments = _segments(text.split())
    clauses = [_clause(segment, names) for segment in segments]
    if QUESTION.search(text) or any(REFUSALS.intersection(clause.said.split()) for clause in clauses):
        return []
    if len(clauses) == 2 and clauses[1].is_job and not clauses[1].text:  # "peg in hole, the whole thing"
        return [replace(clauses[0], said=f"{clauses[0].said} {clauses[1].said}", is_job=True)]
    clauses = _with_things_named(clauses)
    return [replace(clauses[at], ordered=ordered) for at, ordered in execution_order(segments)]


def _segments(words: list[str]) -> list[Segment]:
    segments = [Segment()]
    for at, word in enumerate(words):
        current = segments[-1]
        explains = word in ("by", "to") and _has_verb_and_thing(current.words) and _starts_with_verb(words[at + 1 :])
        if _starts_anew(current.words, words[at:]):
            segments.append(Segment({"and"}, [word]))
            continue
        if not (explains or word in LINKS) or (word == "and" and _joins_nouns(current.words, words[at + 1 :])):
            current.words.append(word)
            continue
        if _is_empty(current.words):
            current.links |= set(current.words) & (FIRST | LAST)
            current.links -= EARLIER if current.words else set()
            current.words = []
        elif word == "," and current.words[0] in PREPOSITIONS - FILLERS and len(segments) == 1:
            continue  # "Onto the bolt, place the nut"
        else:
            segments.append(current := Segment())
        current.links.add(word)
    if _is_empty(segments[-1].words):
        dangling = segments.pop()
        if segments:
            segments[-1].links |= set(dangling.words) & (FIRST | LAST)
    return segments


def _starts_anew(before: list[str], rest: list[str]) -> bool:
    """With no word to join them: "grab nut place on bolt", or "is it too much to ask you to | grab the nut"."""
    if not before or _is_empty(before) or TAILS.intersection(before) or not listed("verb", rest[0]):
        return False
    if before[-1] in ("you", "to", "please", "could", "would") and {"you", "please"} & set(before):
        return _starts_with_verb(rest) and not any(listed("part", word) in ("nut", "peg") for word in before)
    if (
        rest[0] not in RUN_ON_VERBS
        or before[-1] in DETERMINERS | FILLERS
        or (rest[0] == "screw" and not _starts_with_verb(rest))
    ):
        return False
    ends = listed("part", before[-1]) or before[-1] in PRONOUNS | {"up"} or listed("place", before[-1])
    return bool(ends) and listed("verb", before[0]) not in (None, "get") and before[0] not in NOMINAL


def _is_empty(words: list[str]) -> bool:
    return all(word in FILLERS or is_adverb(word) for word in words)


def _starts_with_verb(words: list[str]) -> bool:
    words = [word for word in words[:4] if word not in ADVERBS]
    return len(words) > 1 and listed("verb", words[0]) is not None and words[1] in SMALL_WORDS - LINKS


def _has_verb_and_thing(words: list[str]) -> bool:
    if not words or TAILS.intersection(words) or words[-1] in FILLERS:
        return False
    clause = read_clause(words, subordinate=False)
    return bool(clause.verb and clause.thing)


def _joins_nouns(before: list[str], after: list[str]) -> bool:
    """Tells "the nut and bolt" from "the nut and screw it"."""
    following = after[: next((at for at, word in enumerate(after) if word in LINKS), len(after))]
    if not before or not following or before[-1] in SMALL_WORDS or following[0] in SMALL_WORDS - DETERMINERS:
        return False
    if following[0] in DETERMINERS:
        rest = read_clause(following, subordinate=False)
        return not (rest.verb and read_clause(before, subordinate=False).verb)
    if listed("verb", following[0]) and following[0] not in ("bolt", "bolts"):
        return False
    is_noun = any(listed(role, following[0]) for role in ("part", "place", "modifier"))
    return is_noun and DETERMINERS.union(PRONOUNS).isdisjoint(following[1:2])


def _clause(segment: Segment, names: Container[str]) -> Clause:
    words = segment.words
    for name in ("_".join(words), "_".join(word for word in words if word not in AROUND_A_NAME)):
        # In "pick and place the nut", a bare verb is no skill's name.
        if name in names and (not listed("verb", name) or "skill" in words or f"run {name}" in " ".join(words)):
            return Clause(name, name=name)
    words = [part for word in words for part in word.split("_") if part]
    cut = next((at for at, word in enumerate(words) if word in TAILS), len(words))
    subordinate = bool(segment.links & (EARLIER | {"before"})) or words[:1] == ["with"]
    clause = read_clause(words[:cut], subordinate) if cut else Clause("")
    return replace(clause, outcome=" ".join(words[cut + 1 :]))


def _with_things_named(clauses: list[Clause]) -> list[Clause]:
    """`it`, or no thing at all, is the thing last named, or else the next."""
    named = {at: clause.thing for at, clause in enumerate(clauses) if clause.thing and _names_it(clause)}
    result: list[Clause] = []
    for at, clause in enumerate(clauses):
        stands_in = not clause.thing.words if clause.thing else listed("verb", clause.verb) and not clause.is_job
        if named and stands_in and clause.verb:
            thing = named[max((other for other in named if other < at), default=min(named))]
            determiners = clause.thing.determiners if clause.thing else ()
            same = ANOTHER.isdisjoint(determiners)  # "the other" is not the one named
            clause = replace(clause, thing=Phrase((), thing.determiners + determiners, thing.words), inherited=same)
        result.append(_with_destination(clause, [*result[-1:], *clauses[at + 1 : at + 2]]))
    return result


def _with_destination(clause: Clause, neighbours: list[Clause]) -> Clause:
    """In "bring it to the hole and lower it", where it is lowered to goes without saying."""
    if (
        not clause.inherited
        or clause.phrases
        or listed_sense("verb", clause.verb) != "put"
        or set(clause.particles) - {"down"}
    ):
        return clause
    places = [phrase for other in neighbours for phrase in other.phrases if phrase.words]
    place = next((phrase for phrase in places if listed_sense("place", phrase.words[-1]) in ("bolt", "hole")), None)
    if place is None or clause.verb in ("place", "seat", "fit"):
        return clause
    way = "down" if clause.verb in LOWERING else "on"
    return replace(clause, phrases=(replace(place, prepositions=(way,)),), particles=())


def _names_it(clause: Clause) -> bool:
    words = clause.thing.words if clause.thing else ()
    if words and listed_sense("place", words[-1]) == "hole":
        return False
    return bool(words) and (bool(clause.verb) or listed("part", words[-1]) is not None) and words[-1] not in NOMINAL
