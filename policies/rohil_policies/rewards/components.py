"""Reward components: the atomic actions of a command, in order, between the objects of a scene."""

import difflib
import re
from collections import Counter
from collections.abc import Sequence
from typing import Literal, NamedTuple

from rohil_workcell.errors import InputError

FINGER = "finger"
Join = Literal["place", "screw", "insert"]
STEPS = ("pick", "place", "screw", "insert", "assemble")
"""`assemble` stands for a part's last step, whichever that is."""
NUMERALS = "one two three four five six seven eight nine ten eleven twelve"
COUNTS = {"all": 0} | {said: count for count, word in enumerate(NUMERALS.split(), 1) for said in (word, str(count))}
TYPO_LIKENESS = 0.85


class Pair(NamedTuple):
    """A kind of part in a scene, and what it goes on or into. Further ones are named as `nut2` and `bolt2`."""

    part: str
    join: Join
    fixture: str
    copies: int = 1

    @property
    def actions(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(("pick", "place", self.join)))


class Clause(NamedTuple):
    """What a command says of one kind of part, in its own words."""

    part: str
    fixture: str
    """Empty if it names none."""
    first: str
    last: str
    number: str = "one"


class Component(NamedTuple):
    action: str
    source: str
    target: str

    @property
    def part(self) -> str:
        return self.target if self.source == FINGER else self.source

    def __str__(self) -> str:
        return f"{self.action}: {self.source} → {self.target}"

    def as_json(self) -> dict[str, str]:
        return {"action": self.action, "from": self.source, "to": self.target}


def components_of(pair: Pair, actions: Sequence[str], copy: int = 1) -> list[Component]:
    part, fixture = (name.replace(" ", "_") + (str(copy) if copy > 1 else "") for name in (pair.part, pair.fixture))
    return [Component(action, *((FINGER, part) if action == "pick" else (part, fixture))) for action in actions]


def bind(clauses: Sequence[Clause], scene: Sequence[Pair]) -> list[Component]:
    """Steps between a clause's first and last are implied, and so is picking up each of several parts."""
    pairs = [_pair_of(clause, scene) for clause in clauses]
    counts = [COUNTS[clause.number] or pair.copies for clause, pair in zip(clauses, pairs, strict=True)]
    used, components = Counter[Pair](), []
    for clause, pair, count in zip(clauses, pairs, counts, strict=True):
        first, last = (_index(step, pair) for step in (clause.first, clause.last))
        for _ in range(count):
            used[pair] += 1
            if used[pair] > pair.copies:
                raise InputError(f"the command needs more than the scene's {pair.copies} of {pair.part}")
            components += components_of(pair, pair.actions[first * (sum(counts) == 1) : last + 1], used[pair])
    return components


def words_of(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.lower())


def splits_a_name(words: Sequence[str], at: int, scene: Sequence[Pair]) -> bool:
    """Whether one of the scene's names is written across the gap before `words[at]`."""
    names = (words_of(form) for pair in scene for name in (pair.part, pair.fixture) for form in (name, plural(name)))
    return any(
        list(words[at - cut : at - cut + len(name)]) == name
        for name in names
        for cut in range(1, min(len(name), at + 1))
    )


def _index(step: str, pair: Pair) -> int:
    if step != "assemble" and step not in pair.actions:
        raise InputError(f"the scene's {pair.part} takes {', '.join(pair.actions)}, and not {step}")
    return pair.actions.index(pair.join if step == "assemble" else step)


def _pair_of(clause: Clause, scene: Sequence[Pair]) -> Pair:
    names = [name for pair in scene for name in (pair.part, pair.fixture)]
    named = [_object(phrase, names) for phrase in (clause.part, clause.fixture) if phrase]
    either_way = clause.last == "assemble"
    for pair in scene:
        if set(named) <= {pair.part, pair.fixture} and (either_way or named[0] == pair.part):
            return pair
    known = "; ".join(f"{pair.part} and {pair.fixture}" for pair in scene)
    raise InputError(f"the scene has no way to handle {' with '.join(named)}; its parts and fixtures are: {known}")


def _object(phrase: str, names: Sequence[str]) -> str:
    """The longest name that the phrase ends with, or else the one name that ends with the phrase."""
    forms = {form: word for name in names for word in words_of(name) for form in (word, plural(word))}
    said = " " + " ".join(_spelt(word, forms) for word in words_of(phrase))
    whole = sorted((name for name in names if said.endswith(f" {name}")), key=len)
    best = whole[-1:] or sorted({name for name in names if name.endswith(said)})
    if len(best) > 1:
        raise InputError(f"{phrase!r} may be {' or '.join(best)}; say which")
    if not best:
        raise InputError(f"the scene has no {phrase!r}; it has: {', '.join(dict.fromkeys(names))}")
    return best[0]


def _spelt(word: str, forms: dict[str, str]) -> str:
    nearest = difflib.get_close_matches(word, forms, 1, TYPO_LIKENESS) if word.isalpha() else []
    return forms.get(nearest[0] if nearest else word, word)


def check_none_left_out(text: str, components: Sequence[Component], scene: Sequence[Pair]) -> None:
    handled = {name.rstrip("0123456789") for each in components for name in (each.source, each.target)}
    for part in (pair.part for pair in scene if pair.part.replace(" ", "_").rstrip("0123456789") not in handled):
        if re.search(rf"\b(the|an?|both|{'|'.join(COUNTS)}) ({part}|{plural(part)})\b", " ".join(words_of(text))):
            raise InputError(f"the command names the {part}, but no step for it was understood; split or reword it")


def plural(noun: str) -> str:
    if re.search(r"[^aeiou]y$", noun):
        return noun[:-1] + "ies"
    return noun + ("es" if re.search(r"(s|x|ch|sh)$", noun) else "s")
