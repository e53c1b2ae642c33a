"""A command as clauses in order of execution."""

from collections.abc import Container
from dataclasses import dataclass, field, replace

from rohil_policies.skills.retrieval.clause import Clause, Phrase, read_clause
from rohil_policies.skills.retrieval.glossary import NOMINAL, listed
from rohil_policies.skills.retrieval.wording import (
    ADVERBS,
    DETERMINERS,
    FILLERS,
    LINKS,
    PREPOSITIONS,
    PRONOUNS,
    QUESTION,
    REFUSALS,
    SMALL_WORDS,
    TAILS,
    plain,
)

EARLIER = frozenset({"after", "once", "when"})
FIRST = frozenset({"first", "beforehand", "initially"})
LAST = frozenset({"finally", "lastly", "last", "afterwards", "afterward"})
AROUND_A_NAME = FILLERS | ADVERBS | {"run", "the", "skill", "task"}


@dataclass
class _Segment:
    links: set[str] = field(default_factory=set)
    """The joining words before it."""
    words: list[str] = field(default_factory=list)

    def says(self, adverbs: frozenset[str]) -> bool:
        loose = (word for before, word in zip(["", *self.words], self.words, strict=False) if before not in DETERMINERS)
        return not adverbs.isdisjoint((*self.links, *loose))


def read_command(words: list[str], names: Container[str]) -> list[Clause]:
    """Empty for a command that is negated, conditional or a question."""
    text = plain(words)
    segments = _segments(text.split())
    clauses = [_clause(segment, names) for segment in segments]
    if QUESTION.search(text) or any(REFUSALS.intersection(clause.said.split()) for clause in clauses):
        return []
    clauses = _with_things_named(clauses)
    return [replace(clauses[at], ordered=ordered) for at, ordered in _order(segments)]


def _segments(words: list[str]) -> list[_Segment]:
    segments = [_Segment()]
    for at, word in enumerate(words):
        current = segments[-1]
        explains = word in ("by", "to") and _has_verb_and_thing(current.words) and _starts_with_verb(words[at + 1 :])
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
            segments.append(current := _Segment())
        current.links.add(word)
    if _is_empty(segments[-1].words):
        dangling = segments.pop()
        if segments:
            segments[-1].links |= set(dangling.words) & (FIRST | LAST)
    return segments


def _is_empty(words: list[str]) -> bool:
    return all(word in FILLERS or word in ADVERBS for word in words)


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


def _clause(segment: _Segment, names: Container[str]) -> Clause:
    words = segment.words
    for name in ("_".join(words), "_".join(word for word in words if word not in AROUND_A_NAME)):
        if name in names and not listed("verb", name):
            return Clause(name, name=name)
    words = [part for word in words for part in word.split("_") if part]
    cut = next((at for at, word in enumerate(words) if word in TAILS), len(words))
    subordinate = bool(segment.links & (EARLIER | {"before"})) or words[:1] == ["with"]
    clause = read_clause(words[:cut], subordinate) if cut else Clause("")
    return replace(clause, outcome=" ".join(words[cut + 1 :]))


def _with_things_named(clauses: list[Clause]) -> list[Clause]:
    """`it`, or no thing at all, is the thing last named, or else the next."""
    named = {at: clause.thing for at, clause in enumerate(clauses) if clause.thing and _names_it(clause)}
    result = []
    for at, clause in enumerate(clauses):
        stands_in = not _names_it(clause) if clause.thing else listed("verb", clause.verb) and not clause.is_job
        if named and stands_in and clause.verb:
            thing = named[max((other for other in named if other < at), default=min(named))]
            determiners = clause.thing.determiners if clause.thing else ()
            clause = replace(clause, thing=Phrase((), thing.determiners + determiners, thing.words), inherited=True)
        result.append(clause)
    return result


def _names_it(clause: Clause) -> bool:
    words = clause.thing.words if clause.thing else ()
    return bool(words) and (bool(clause.verb) or listed("part", words[-1]) is not None) and words[-1] not in NOMINAL


def _order(segments: list[_Segment]) -> list[tuple[int, bool]]:
    """The segments' indices as they are to run, each with whether the command says so outright."""
    groups: list[list[int]] = []
    for at, segment in enumerate(segments):
        # "after picking it up and placing it" moves as one.
        if groups and segment.links in ({"and"}, {"by"}, {"to"}) and not segment.says(LAST):
            groups[-1].append(at)
        else:
            groups.append([at])
    done: list[list[int]] = []
    waiting: list[list[int]] = []
    last: list[list[int]] = []
    outright = {at for at, segment in enumerate(segments) if "then" in segment.links}
    for group in groups:
        head = segments[group[0]]
        leads = not done or bool(head.links & {".", "and", "then"}) or ("but" in head.links and group is not groups[-1])
        if "before" in head.links and leads and group is not groups[-1]:
            waiting.append(group)
            outright.add(group[0])
        elif head.links & EARLIER and not leads:
            outright.add(done[-1][0])
            done.insert(-1, group)
        elif any(segments[at].says(FIRST) for at in group) and not waiting:
            done.insert(0, group)
        elif head.says(LAST):
            last.append(group)
        else:
            outright.update(group[:1] if "before" in head.links else ())
            done += [group, *waiting]
            waiting = []
    # With more parts, what `after` or `first` spans is a guess.
    sure = len(groups) == 2 or not any(segment.links & (EARLIER | {"before"}) or segment.says(FIRST) for segment in segments)
    return [(at, sure and at in outright) for group in done + waiting + last for at in group]
