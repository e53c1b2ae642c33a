"""English's small words and set phrases, as far as commands use them."""

import re
import unicodedata
from pathlib import Path

from pydantic import RootModel

from rohil_workcell.files import read_yaml


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


TWO = word_set("both two 2 each every all pair couple")
ANOTHER = word_set("another other second next remaining 2nd")
DETERMINERS = word_set("the a an this that these those its their your my our some one 1st") | TWO | {"another"}
PRONOUNS = word_set("it them em")
PARTICLES = word_set("up down in on off out over back away together apart home through around")
PREPOSITIONS = PARTICLES | word_set(
    "into onto upon atop above inside within to toward towards at from with along under below beside behind near "
    "against across for of and using between"
)
ADVERBS = word_set(
    "please pls plz kindly just now also again straight fully gently carefully slowly quickly firmly securely "
    "directly neatly nicely properly completely precisely exactly squarely steadily smoothly softly lightly safely "
    "tightly snugly vertically really very simply immediately asap clockwise there here thanks thx cheers only well "
    "deep right first final finally lastly last next afterwards afterward beforehand hard pretty subsequently already "
    "too upright nice fast tight snug flush downward downwards upward upwards successfully accurately cleanly "
    "entirely initially level"
)
BEING = word_set("is are was were has been its thats theyre theres")
FILLERS = BEING | word_set(
    "i id im we you u ya youd youve youre youll me us lets let can could would will should must shall may might need "
    "needs want wants wanted like love be being to ought gotta supposed able hey hi hello ok okay alright so robot "
    "panda franka buddy yo oh ahead try trying mind possibly perhaps maybe help sure ensure time go proceed start "
    "begin finish end continue by with kind enough have having had do done perform execute complete make use thank "
    "dear um uh er hmm guess think pardon sorry solve as twice remember requires require needed required yes step "
    "quick"
)
LINKS = word_set(", . and then but after before once when")
REFUSALS = word_set(
    "not dont never no nor neither without avoid stop refrain cancel abort skip except instead rather cannot cant "
    "wont shouldnt mustnt doesnt didnt isnt arent neednt nothing none halt cease quit forbidden prohibited if unless "
    "or whether how what why where who which did does later tomorrow yesterday myself hardly barely partly partially "
    "loosely wrongly incorrectly he she"
)
TAILS = word_set("until till til ready")
SMALL_WORDS = DETERMINERS | PRONOUNS | PREPOSITIONS | ADVERBS | FILLERS | LINKS | REFUSALS | TAILS | ANOTHER | {"they"}


class _SetPhrases(RootModel[list[dict[str, list[str]]]]):
    pass


_REWRITES = [
    (re.compile(rf"(?<!\w)(?:{'|'.join(patterns)})(?!\w)"), wording)
    for entry in read_yaml(Path(__file__).with_name("set_phrases.yaml"), _SetPhrases).root
    for wording, patterns in entry.items()
]
PHRASE_WORDS = frozenset(word for regex, _ in _REWRITES for word in re.findall(r"(?<![\\a-z])[a-z]{3,}", regex.pattern))
QUESTION = re.compile(
    r"(^|[,.] )(is|are(?! you able)|was|were|has|(have|do) (you|i|we))\b"
    r"|\b(can|could|should|shall|must|may) i\b(?! have| get)"
    r"|\b(ill|i will|i can|im going|i am going|i want to|i need to|i have to|let me|i like|i love)\b"
)


def is_adverb(word: str) -> bool:
    return word in ADVERBS or (len(word) > 5 and word.endswith("ly") and not word.endswith(("mbly", "pply", "fly")))


def split_words(text: str) -> list[str]:
    """Lower-case words, with "." between sentences and "," for lesser breaks."""
    text = unicodedata.normalize("NFKC", text).lower()
    text = re.sub(r"['\u2018\u2019`\"\u201c\u201d*]|:-?\)", "", text).replace("not before", "after")
    text = re.sub(r"-+>|\u2192", " then ", re.sub(r"[&+]", " and ", text))
    text = re.sub(r"[:()\u2013\u2014]|\s-+\s|--", " , ", re.sub(r"[.!?;\n]+", " . ", text))
    return re.findall(r"\w+|[^\w\s/-]", text)


def plain(words: list[str]) -> str:
    """Without courtesy, and with set phrases in one wording."""
    text = " ".join(words)
    for pattern, replacement in _REWRITES:
        text, count = pattern.subn(replacement, text)
        if count:
            text = " ".join(text.split())
    return text
