"""Generates assembly commands with their components. The wording is model-written, so they are model-labelled."""

import json
import random
import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeVar

from ruamel.yaml import YAML

from rohil_policies.rewards.components import Clause, Pair, bind, plural, words_of
from rohil_workcell.files import write_atomically

Split = Literal["training", "tuning", "test"]
Item = TypeVar("Item")
SHARES: dict[Split, tuple[int, ...]] = {"training": (0, 1, 3), "tuning": (2,), "test": (4,)}
"""Which of every five patterns and objects, after one fixed shuffle."""
NUMBERS = {"the": "all", "all the": "all", "all of the": "all", "both": "two", "two": "two", "three": "three"}
COPIES, TYPO_SHARE, STRAY_SHARE = 3, 0.08, 0.6
TUNING_SHARE = 0.25


class Example(NamedTuple):
    text: str
    clauses: list[Clause]
    """Empty if it asks for no assembly."""
    scene: list[Pair]


def examples(split: Split, count: int, seed: int = 0) -> list[Example]:
    """No two splits share a pattern or a pair of objects. Parts have no name in common with another split's."""
    writer, found = _Writer(split, random.Random(f"{split} {seed}")), dict[str, Example]()
    while len(found) < count:
        example = writer.example()
        found[example.text] = example
    return list(found.values())


def lessons(count: int, seed: int) -> list[Example]:
    """What an adapter is trained on: every split but `test`."""
    from_tuning = int(TUNING_SHARE * count)
    return examples("training", count - from_tuning, seed) + examples("tuning", from_tuning, seed)


def write_examples(path: Path, generated: Sequence[Example]) -> None:
    """As JSON lines."""
    rows = (
        {"version": 1, "text": text, "components": [each.as_json() for each in bind(clauses, scene)]}
        for text, clauses, scene in generated
    )
    write_atomically(path, "".join(json.dumps(row) + "\n" for row in rows).encode())


@cache
def _wording() -> dict[str, Any]:
    return YAML(typ="safe", pure=True).load(Path(__file__).with_name("wording.yaml"))


def _share(items: Sequence[Item], split: Split) -> list[Item]:
    shuffled = random.Random(0).sample(items, len(items))
    return [item for index, item in enumerate(shuffled) if index % 5 in SHARES[split]]


def _shared_out() -> dict[str, list[str]]:
    return _wording()["steps"] | {kind: _wording()[kind] for kind in ("order", "again", "manner", "refused")}


@cache
def training_patterns(kind: str) -> list[list[str]]:
    """Each line of `for_training` with its choices written out, less the patterns that are shared out."""
    lines = []
    for line in _wording()["for_training"].get(kind, []):
        choices = product(*(piece.split("|") for piece in re.split("[()]", line)))
        lines.append([pattern for pattern in map("".join, choices) if pattern not in _shared_out()[kind]])
    return lines


def _pairs(split: Split) -> list[Pair]:
    """Without those that share a name with an earlier split."""
    pairs = [
        Pair(part, join, fixture, COPIES)
        for join, listed in _wording()["pairs"].items()
        for part, fixture in (each.split("/") for each in _share(listed.split(", "), split))
    ]
    earlier = list(SHARES)[: list(SHARES).index(split)]
    taken = {name for other in earlier for pair in _pairs(other) for name in (pair.part, pair.fixture)}
    return [pair for pair in pairs if not {pair.part, pair.fixture} & taken]


class _Mention:
    """Names an object in full the first time. After that it may be a pronoun."""

    def __init__(self, article: str, name: str, whereabouts: str, pronoun: str, rng: random.Random) -> None:
        self._article, self._name, self._where, self._pronoun, self._rng = article, name, whereabouts, pronoun, rng
        self.said = ""

    def say(self) -> str:
        if self.said:
            return self._pronoun if self._pronoun and self._rng.random() < 0.8 else f"the {self._name}"
        self.said = self._name
        return f"{self._article} {self._name} {self._where}"


class _Writer:
    def __init__(self, split: Split, rng: random.Random) -> None:
        wording, self._rng, self._pairs = _wording(), rng, _pairs(split)
        self._patterns = {kind: _share(listed, split) for kind, listed in _shared_out().items()}
        self._for_training = split == "training"
        self._adjectives, self._whereabouts = (wording[kind].split(", ") for kind in ("adjectives", "whereabouts"))

    def example(self) -> Example:
        scene, chance = self._scene(), self._rng.random()
        if chance < 0.08:
            text, _ = self._about(scene[0], most_steps=1)
            text, clauses = self._say(self._frame("refused", text), *self._mentions(scene[0], "one")), []
        elif chance < 0.12:
            text, clause = self._about(scene[0], finished=True, single=True)
            text, clauses = self._frame("again", text).replace("N", scene[0].part), [clause._replace(number="two")]
        elif chance < 0.45:
            texts, clauses = map(list, zip(*(self._about(pair, 1, finished=True) for pair in scene[:2]), strict=True))
            text = self._frame("order", *texts)
        else:
            text, clause = self._about(scene[0])
            clauses = [clause]
        if clauses and self._rng.random() < 0.4:
            text = self._frame("manner", text)
        if self._for_training and self._rng.random() < TYPO_SHARE:
            text = self._mistyped(text, clauses)
        text = re.sub(r" +([,.;?])", r"\1", " ".join(text.split())).capitalize()
        return Example(text + "." * (text[-1] != "?" and self._rng.random() < 0.5), clauses, scene)

    def _scene(self) -> list[Pair]:
        """Three pairs, in whose names no word comes twice."""
        while True:
            scene = [self._renamed(pair) for pair in self._rng.sample(self._pairs, 3)]
            words = words_of(" ".join(f"{pair.part} {pair.fixture}" for pair in scene))
            if len(words) == len(set(words)):
                return scene

    def _renamed(self, pair: Pair) -> Pair:
        rng = self._rng
        if not self._for_training or rng.random() > STRAY_SHARE:
            return pair
        names, qualifiers = (_wording()[kind].split(", ") for kind in ("stray_names", "stray_qualifiers"))
        part, fixture = (f"{rng.choice(qualifiers)} " * (rng.random() < 0.35) + rng.choice(names) for _ in range(2))
        return pair._replace(part=part, fixture=fixture)

    def _about(
        self, pair: Pair, most_steps: int = 3, finished: bool = False, single: bool = False
    ) -> tuple[str, Clause]:
        """Some steps on one kind of part. With `finished`, the hand is free after them."""
        article = self._rng.choice([*NUMBERS, *["the"] * 3]) if not single and self._rng.random() < 0.15 else "one"
        endings = pair.actions[1 + (pair.join == "insert") :] if finished or article != "one" else pair.actions
        steps = ["assemble"] if self._rng.random() < 0.12 else self._some_steps(pair, endings, most_steps)
        text = self._choose(steps[0])
        for step in steps[1:]:
            later = self._choose(step)
            text = f"{text}, {later}" if step != steps[-1] else self._frame("order", text, later)
        part, fixture = self._mentions(pair, article)
        swapped = steps == ["assemble"] and -1 < text.find("F") < text.find("P")
        text = self._say(text, part, fixture)
        names = (fixture.said, part.said) if swapped else (part.said, fixture.said)
        first = "pick" if steps == ["assemble"] else steps[0]
        return text, Clause(*names, first, steps[-1], NUMBERS.get(article, "one"))

    def _some_steps(self, pair: Pair, endings: Sequence[str], most: int) -> list[str]:
        last = pair.actions.index(self._rng.choice([*endings, endings[-1]]))
        earlier = [step for step in pair.actions[:last] if self._rng.random() < 0.6]
        return [*earlier, pair.actions[last]][-most:]

    def _mentions(self, pair: Pair, article: str) -> Iterator[_Mention]:
        rng, several = self._rng, article != "one"
        for name, is_part in ((pair.part, True), (pair.fixture, False)):
            described = f"{rng.choice(self._adjectives)} {name}" if rng.random() < 0.2 else name
            whereabouts = rng.choice(self._whereabouts) if rng.random() < 0.05 else ""
            if several:
                opening = article if is_part else rng.choice(["the", "the", "their"])
                yield _Mention(opening, plural(described), whereabouts, "them" * is_part, rng)
            else:
                opening = rng.choice(["the"] * 12 + ["", "this", "that", "an" if described[0] in "aeiou" else "a"])
                yield _Mention(opening, described, whereabouts, "it" * is_part, rng)

    def _frame(self, kind: str, first: str, second: str = "") -> str:
        filled = {"A": first, "B": second, "a": _gerund(first), "b": _gerund(second)}
        # An `a` before a word is the article.
        return re.sub(r"\b(?:[ABb]|a(?! (?!and|you)\w))\b", lambda slot: filled[slot[0]], self._choose(kind))

    def _choose(self, kind: str) -> str:
        if self._for_training and (lines := training_patterns(kind)) and self._rng.random() < 0.55:
            return self._rng.choice(self._rng.choice(lines))
        return self._rng.choice(self._patterns[kind])

    def _mistyped(self, text: str, clauses: Sequence[Clause]) -> str:
        """One letter dropped, doubled or swapped, outside the names that the label quotes."""
        quoted = words_of(" ".join(name for clause in clauses for name in clause[:2]))
        if not (words := [word for word in re.finditer("[a-z]{3,}", text) if word[0] not in quoted]):
            return text
        word = self._rng.choice(words)
        at = self._rng.randrange(word.start() + 1, word.end() - 1)
        first, second = text[at], text[at + 1]
        return text[:at] + self._rng.choice([second, first * 2 + second, second + first]) + text[at + 2 :]

    def _say(self, text: str, part: _Mention, fixture: _Mention) -> str:
        return re.sub(r"\b[PF]\b", lambda slot: (part if slot[0] == "P" else fixture).say(), text)


@cache
def _verbs() -> set[str]:
    pools = (pool for step, listed in _wording()["steps"].items() for pool in (listed, *training_patterns(step)))
    return {pattern.split()[0] for pool in pools for pattern in pool} - {"just"}


def _gerund(clause: str) -> str:
    verb, _, rest = clause.partition(" ")
    if verb not in _verbs():
        return f"trying to {clause}"
    doubles = re.fullmatch("[^aeiou]+[aeiou][^aeiouwxy]", verb)
    return f"{verb + verb[-1] if doubles else verb.removesuffix('e')}ing {rest}"
