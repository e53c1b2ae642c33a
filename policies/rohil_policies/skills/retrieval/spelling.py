"""Putting slips of the finger right, without turning one real word into another."""

import difflib
from collections.abc import Set
from string import ascii_lowercase

from rohil_policies.skills.retrieval.glossary import IRREGULAR, NOMINAL, SENSES, listed, stems
from rohil_policies.skills.retrieval.sbert import english_words
from rohil_policies.skills.retrieval.wording import DETERMINERS, FILLERS, LINKS, PHRASE_WORDS, SMALL_WORDS

NOUNS = "nut peg bolt hole nuts pegs bolts holes dowel".split()  # noqa: SIM905
SOUNDS_ALIKE = {"whole": "hole", "hold": "hole", "bold": "bolt"}
NEGATIONS = ["not", "dont", "never"]
COMMON = (  # noqa: SIM905
    "the it and up on in to into onto pick place put screw insert tighten grab assemble down over then them "
    "lift press please with unscrew remove loosen before after both picking placing screwing inserting tightening above"
).split()
GLOSSARY_WORDS = SMALL_WORDS.union(
    IRREGULAR, NOMINAL, NOUNS, COMMON, *(SENSES[role] for role in ("verb", "part", "place", "modifier"))
)
_LONG_WORDS = sorted(word for word in GLOSSARY_WORDS if len(word) >= 6)


def corrected(words: list[str], described: Set[str]) -> list[str]:
    """`described` are the words of the stored skills, which count as well spelt."""
    result: list[str] = []
    for word, following in zip(words, [*words[1:], "."], strict=False):
        before = result[-1] if result else "."
        noun_is_due = before in DETERMINERS or listed("modifier", before) is not None
        if word in SOUNDS_ALIKE and noun_is_due and following in LINKS | {"please"}:
            result.append(SOUNDS_ALIKE[word])
        else:
            result += _correct(word, _likeliest(before, noun_is_due), described).split()
    return result


def _likeliest(before: str, noun_is_due: bool) -> list[str]:
    if noun_is_due:
        return NOUNS + COMMON
    # Where it can stand, a slip for `not` is taken to be one.
    return NEGATIONS + COMMON + NOUNS if before in FILLERS | LINKS else COMMON + NOUNS


def _correct(word: str, likeliest: list[str], described: Set[str]) -> str:
    forms = stems(word)
    if (
        not (word.isascii() and word.isalpha())
        or len(word) > 20
        or word in PHRASE_WORDS
        or word == "n"
        or word in described
    ):
        return word
    if word in GLOSSARY_WORDS or (len(word) > 3 and any(form in GLOSSARY_WORDS and len(form) > 2 for form in forms)):
        return word
    slips, others = _one_edit_from(word)
    if found := next((known for known in likeliest if known in slips), None):
        return found
    if len(word) > 2 and any(form in english_words() and len(form) > 2 for form in forms):
        return word
    # The un- of a word that is not listed must survive: `unstick` is not `stick`.
    undoes = word.startswith(("un", "dis"))
    for edits in (others.intersection(likeliest), slips, {edit for edit in others if edit[:1] == word[0]}):
        fits = [edit for edit in edits if edit in GLOSSARY_WORDS or edit in described or _is_inflected_verb(edit)]
        if fits := [edit for edit in fits if not undoes or edit.startswith(("un", "dis")) or edit in likeliest]:
            return min(fits, key=lambda edit: (likeliest.index(edit) if edit in likeliest else len(likeliest), edit))
    for cut in range(2, len(word) - 1):
        if word[:cut] in likeliest and word[cut:] in likeliest:
            return f"{word[:cut]} {word[cut:]}"
    close = difflib.get_close_matches(word, _LONG_WORDS, n=1, cutoff=0.76) if len(word) >= 5 else []
    return close[0] if close and close[0][0] == word[0] and close[0].startswith(("un", "dis")) == undoes else word


def _is_inflected_verb(word: str) -> bool:
    return len(word) > 5 and word.endswith(("ed", "ing")) and listed("verb", word) is not None


def _one_edit_from(word: str) -> tuple[set[str], set[str]]:
    """Words from which a letter was dropped, swapped or doubled; and those with one wrong or added."""
    cuts = [(word[:at], word[at:]) for at in range(len(word) + 1)]
    slips = {head + letter + rest for head, rest in cuts for letter in ascii_lowercase}
    slips |= {head + rest[1] + rest[0] + rest[2:] for head, rest in cuts if len(rest) > 1}
    slips |= {head + rest[1:] for head, rest in cuts if len(rest) > 1 and rest[0] == rest[1]}
    others = {head + letter + rest[1:] for head, rest in cuts if rest for letter in ("", *ascii_lowercase)}
    return slips, others
