"""Which steps of an assembly scene a clause asks for, and the steps that several clauses imply."""

from dataclasses import dataclass, replace

from rohil_policies.skills.retrieval.clause import Clause, Phrase
from rohil_policies.skills.retrieval.glossary import Glossary, listed, listed_sense
from rohil_policies.skills.retrieval.wording import ANOTHER, TWO

ACTIONS = {"nut_bolt": ("pick", "place", "screw"), "peg_hole": ("pick", "place", "insert")}
SCENE_OF = {"nut": "nut_bolt", "bolt": "nut_bolt", "peg": "peg_hole", "hole": "peg_hole"}
PICK, PLACE, FINISH = (0,), (1,), (2,)
WHOLE_JOB = (0, 1, 2)
INWARD = frozenset({"in", "into", "inside", "within", "through", "home"})
ONWARD = frozenset({"on", "onto", "upon", "atop", "over", "above", "to", "toward", "towards", "around"})
OUTWARD = frozenset({"off", "out", "from", "of"})
ELSEWHERE = frozenset({"away", "apart", "under", "below", "beside", "behind", "near", "across", "between"})


@dataclass(frozen=True)
class Request:
    scene: str
    steps: tuple[int, ...]
    """Indices into the scene's actions. None, for a clause such as "find the nut" that only goes with a step."""
    parts: int = 1
    another: bool = False
    """It is about a different part from the clause before."""
    qualities: frozenset[str] = frozenset()


def named_scenes(clauses: list[Clause]) -> set[str]:
    heads = [phrase.words[-1] for clause in clauses for phrase in clause.all_phrases if phrase.words]
    return {SCENE_OF[sense] for head in heads if (sense := _listed_noun(head)) in SCENE_OF}


def _listed_noun(word: str) -> str | None:
    return listed_sense("place", word) if listed_sense("part", word) in (None, "other") else listed_sense("part", word)


def read_requests(clause: Clause, glossary: Glossary, scenes: set[str]) -> list[Request]:
    """Empty unless every word has a place. `scenes` are those of the whole command, for "the part" or "it"."""
    clause = _part_first(clause)
    if clause.thing is None or not all(_is_plainly_described(phrase, glossary) for phrase in clause.all_phrases):
        return []
    things, places = [clause.thing], []
    for phrase in clause.phrases:
        is_part = not phrase.words or _listed_noun(phrase.words[-1]) in ("nut", "peg", "either")
        if phrase.prepositions == ("and",) and is_part:
            things.append(phrase)
        elif phrase.words or phrase.prepositions:
            places.append(phrase)
        else:  # "put them both on"
            things[0] = replace(things[0], determiners=things[0].determiners + phrase.determiners)
    requests = [_request(replace(clause, thing=thing, phrases=tuple(places)), glossary, scenes) for thing in things]
    understood = [request for request in requests if request]
    if len(understood) < len(requests) or len(requests) > 2:
        return []
    both_alike = len(understood) == 2 and understood[0].scene == understood[1].scene
    return [replace(understood[0], parts=2)] if both_alike else understood


def _part_first(clause: Clause) -> Clause:
    """Reads "fill the hole with the peg" and "join the bolt and nut" the usual way round."""
    if clause.thing and clause.thing.words and len(clause.phrases) == 1:
        [other] = clause.phrases
        if _listed_noun(clause.thing.words[-1]) in ("bolt", "hole") and other.prepositions in (("with",), ("and",)):
            place = replace(clause.thing, prepositions=other.prepositions)
            return replace(clause, thing=replace(other, prepositions=()), phrases=(place,))
    words = clause.thing.words if clause.thing else ()
    if clause.thing and len(words) > 1 and (_listed_noun(words[-2]), words[-1]) in (("nut", "bolt"), ("peg", "hole")):
        place = Phrase(("and",), (), words[-1:])
        return replace(clause, thing=replace(clause.thing, words=words[:-1]), phrases=(place, *clause.phrases))
    return clause


def _is_plainly_described(phrase: Phrase, glossary: Glossary) -> bool:
    """A brass nut is a nut, and a cashew nut is not."""
    return all(
        _is_size(word, following) or _listed_noun(word) in ("bolt", "hole") or glossary.sense("modifier", word) != "other"
        for word, following in zip(phrase.words, phrase.words[1:], strict=False)
    ) and not {"three", "four", "five", "ten", "several", "many"} & set(phrase.words)


def _is_size(word: str, following: str) -> bool:
    return any(character.isdigit() for character in word) and (not word.isdigit() or following == "mm")


def _is_plural(phrase: Phrase) -> bool:
    head = phrase.words[-1] if phrase.words else ""
    stem = listed("part", head) or listed("place", head) or head
    return bool(TWO.intersection(phrase.determiners)) or (head == f"{stem}s" and stem != "thread")


def _request(clause: Clause, glossary: Glossary, scenes: set[str]) -> Request | None:
    assert clause.thing is not None
    part = glossary.sense("part", clause.thing.words[-1]) if clause.thing.words else "either"
    named = {SCENE_OF[part]} if part in SCENE_OF else set()
    toward: set[str] = set()
    lies_about = False
    parts = 2 if _is_plural(clause.thing) else 1
    for phrase in clause.phrases:
        place = glossary.sense("place", phrase.words[-1]) if phrase.words else "it"
        if place in SCENE_OF or (place == "it" and not clause.inherited):
            named |= {SCENE_OF[place]} if place in SCENE_OF else set()
            toward |= set(phrase.prepositions) or {"nowhere"}
            parts = 2 if _is_plural(phrase) and (parts == 2 or TWO.intersection(phrase.determiners)) else parts
        elif place == "support" and not (toward and set(phrase.prepositions) <= {"in", "on", "of", "at"}):
            if not set(phrase.prepositions) <= OUTWARD | {"up", "at", "on", "in"}:
                return None
            lies_about |= not OUTWARD.intersection(phrase.prepositions) and phrase.prepositions != ("at",)
        elif place not in ("support", "hand"):
            return None
    named = named or scenes
    if part == "other" or len(named) != 1 or (toward | set(clause.particles)) & (OUTWARD | ELSEWHERE | {"nowhere"}):
        return None
    [scene] = named
    steps = _steps(clause, glossary.sense("verb", clause.verb) if clause.verb else "", scene, toward)
    if steps is None or (lies_about and (steps not in (PICK, ()) or clause.verb == "hold")):
        return None
    another = not clause.inherited and bool(ANOTHER.intersection(clause.thing.determiners + clause.thing.words))
    return Request(scene, steps, parts, another, frozenset(clause.thing.words[:-1]))


def _steps(clause: Clause, verb: str, scene: str, toward: set[str]) -> tuple[int, ...] | None:
    """`toward` are the prepositions before the bolt or hole."""
    ways, is_nut = toward | set(clause.particles), scene == "nut_bolt"
    if clause.is_statement:
        return () if not verb and not toward else None
    if "together" in ways and verb not in ("undo", "other", "grasp") and ("and" in toward or verb != "take"):
        return WHOLE_JOB if toward or verb in ("put", "join") else None
    if verb == "join" or (not verb and clause.is_job):
        return WHOLE_JOB
    if "and" in toward:
        return {"align": PLACE, "turn": WHOLE_JOB if is_nut else None}.get(verb)
    if verb in ("release", "approach") or not (verb or ways):
        return None if toward and verb == "approach" else ()
    if verb in ("grasp", "take") and not toward and ways <= {"up"}:
        return PICK
    if verb == "turn":
        return FINISH if (is_nut and not {"over", "around", "back"} & ways) or (not is_nut and toward & INWARD) else None
    if verb == "push":
        if is_nut:
            return FINISH if clause.verb == "drive" else PLACE if toward & ONWARD and clause.verb != "insert" else None
        return PLACE if ways & {"over", "above", "toward", "towards"} else None if "up" in ways else FINISH
    if verb == "grasp" and not (clause.verb == "hold" and toward & ONWARD):
        return None
    if verb == "take" and clause.verb != "get" and ways <= {"on", "in", "at", "up"}:
        return None
    return _steps_of_moving(clause.verb, verb, is_nut, toward, ways) if verb not in ("undo", "other") else None


def _steps_of_moving(word: str, verb: str, is_nut: bool, toward: set[str], ways: set[str]) -> tuple[int, ...] | None:
    if is_nut and toward & (INWARD - {"home"}):
        return None
    if not is_nut and (ways & (INWARD - {"home"}) or (toward == {"down"} and verb == "put")):
        return FINISH
    if not is_nut and verb == "put" and not ways & ONWARD and (word in ("seat", "fit") or word == "slide" or toward == {"with"}):
        return FINISH
    if not is_nut and ways == {"home"} and verb == "put" and word not in ("move", "bring", "put", "get", "set", "place"):
        return FINISH
    if is_nut and word == "work" and "down" in ways:
        return FINISH
    if toward or ways & {"on", "home"} or verb == "align" or word in ("place", "seat", "mount", "fit"):
        return None if "back" in ways and not toward else PLACE
    return None
