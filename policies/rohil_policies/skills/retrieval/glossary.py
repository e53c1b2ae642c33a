"""The sense of a word or remark: that of the example nearest to it in SBERT's space."""

from pathlib import Path

from pydantic import RootModel

from rohil_policies.skills.retrieval.sbert import Vectors
from rohil_workcell.files import read_yaml

MIN_COSINE = {
    "verb": 0.6,
    "motion": 0.6,
    "part": 0.75,
    "place": 0.7,
    "modifier": 0.4,
    "aside": 0.55,
    "remark": 0.6,
    "outcome": 0.45,
}
"""A part's is the highest, as a washer is much like a nut."""
IRREGULAR = {
    "took": "take", "taken": "take", "got": "get", "gotten": "get", "held": "hold", "brought": "bring", "laid": "lay",
    "sat": "sit", "stood": "stand", "slid": "slide", "stuck": "stick", "spun": "spin", "wound": "wind", "sunk": "sink",
    "driven": "drive", "built": "build", "caught": "catch", "fed": "feed", "hung": "hang", "found": "find",
}  # fmt: skip
NOMINAL = {
    "insertion": "insert", "placement": "place", "assembly": "assemble", "assemblies": "assemble", "alignment": "align",
    "installation": "install", "removal": "remove", "extraction": "extract", "disassembly": "disassemble",
    "pickup": "pick", "retrieval": "retrieve",
}  # fmt: skip


class _Examples(RootModel[dict[str, dict[str, str]]]):
    pass


SENSES = {
    role: {example.strip(): sense for sense, examples in senses.items() for example in examples.split(",")}
    for role, senses in read_yaml(Path(__file__).with_suffix(".yaml"), _Examples).root.items()
}
SENSES["motion"] = SENSES["verb"]
FRAMES = {"verb": "{} it", "motion": "{} it into the hole"}
"""Alone, `place` would be read as a noun. A destination brings out the sense in which a verb moves things."""


def stems(word: str) -> list[str]:
    """The word, and what it may be an inflection of."""
    found = [word]
    for ending, restored in (("s", ""), ("es", ""), ("ies", "y"), ("ied", "y")):
        if word.endswith(ending):
            found.append(word.removesuffix(ending) + restored)
    for ending in ("ed", "ing"):
        if word.endswith(ending) and len(stem := word.removesuffix(ending)) > 1:
            found += [stem + "e", stem, *([stem[:-1]] if stem[-1] == stem[-2] else [])]
    return found


def listed(role: str, word: str) -> str | None:
    """The example of which `word` is a form."""
    if role == "verb":
        word = IRREGULAR.get(word) or NOMINAL.get(word, word)
    return next((stem for stem in stems(word) if stem in SENSES[role]), None)


def listed_sense(role: str, word: str) -> str | None:
    return SENSES[role].get(listed(role, word) or "")


class Glossary:
    def __init__(self, vectors: Vectors) -> None:
        self._vectors = vectors
        self._examples = {role: vectors.keep([as_text(role, word) for word in SENSES[role]]) for role in SENSES}

    def sense(self, role: str, word: str) -> str:
        if sense := listed_sense(role, word):
            return sense
        # Embeddings put a word beside its opposite.
        if role in FRAMES and word.startswith(("un", "dis")):
            return "undo"
        cosines = self._examples[role] @ self._vectors[as_text(role, word)]
        return list(SENSES[role].values())[cosines.argmax()] if cosines.max() >= MIN_COSINE[role] else "other"


def as_text(role: str, word: str) -> str:
    return FRAMES.get(role, "{}").format(word)
