"""What a clause asks for in an assembly scene: which parts, and which steps."""

from dataclasses import dataclass, field, replace

from rohil_policies.skills.retrieval.clause import Clause, Phrase
from rohil_policies.skills.retrieval.glossary import Glossary, listed, listed_sense
from rohil_policies.skills.retrieval.steps import ELSEWHERE, INWARD, OUTWARD, PICK, steps_of, verb_sense
from rohil_policies.skills.retrieval.wording import ANOTHER, TWO
from rohil_workcell.assembly.kits import DEFAULT_KITS

ACTIONS = {scene: kit.actions for scene, kit in DEFAULT_KITS.items()}
SCENE_OF = {thing: scene for scene, kit in DEFAULT_KITS.items() for thing in (kit.part, kit.fixture)}


@dataclass(frozen=True)
class Request:
    scene: str
    steps: tuple[int, ...]
    """Indices into the scene's actions. Empty for a clause such as "find the nut" that only goes with a step."""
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
    if clause.thing and clause.verb in ("find", "locate", "approach") and not clause.phrases:
        scene = SCENE_OF.get(_listed_noun(clause.thing.words[-1]) or "") if clause.thing.words else None
        return [Request(scene, ())] if scene else []
    if clause.thing is None:
        return []
    things, places = [clause.thing], []
    for phrase in clause.phrases:
        is_part = not phrase.words or _listed_noun(phrase.words[-1]) in ("nut", "peg", "either")
        if phrase.prepositions == ("and",) and is_part:
            things.append(phrase)
        elif phrase.prepositions == ("for",) and is_part and TWO.intersection(phrase.determiners):
            things[0] = replace(things[0], determiners=phrase.determiners)
        elif _is_aside(phrase, glossary):
            clause = replace(clause, particles=clause.particles + phrase.prepositions[:-1])
        elif phrase.words or phrase.prepositions:
            places.append(phrase)
        else:  # "put them both on"
            things[0] = replace(things[0], determiners=things[0].determiners + phrase.determiners)
    requests = [_request(thing, replace(clause, phrases=tuple(places)), glossary, scenes) for thing in things]
    understood = [request for request in requests if request]
    if len(understood) < len(requests) or len(requests) > 2:
        return []
    if not all(_is_plainly_described(phrase, glossary) for phrase in (*things, *places)):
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


def _is_aside(phrase: Phrase, glossary: Glossary) -> bool:
    """Says how or how far, and not where."""
    if (
        not phrase.words
        or listed("place", phrase.words[-1])
        or (OUTWARD | ELSEWHERE | {"and", "into"}) & set(phrase.prepositions)
    ):
        return False
    return glossary.sense("aside", " ".join(phrase.words)) == "manner"


def _is_plainly_described(phrase: Phrase, glossary: Glossary) -> bool:
    """A brass nut is a nut, and a cashew nut is not."""
    return all(
        _is_size(word, following)
        or _listed_noun(word) in ("bolt", "hole")
        or glossary.sense("modifier", word) != "other"
        for word, following in zip(phrase.words, phrase.words[1:], strict=False)
    ) and not {"three", "four", "five", "ten", "several", "many"} & set(phrase.words)


def _is_size(word: str, following: str) -> bool:
    return any(character.isdigit() for character in word) and (not word.isdigit() or following == "mm")


def _is_plural(phrase: Phrase) -> bool:
    head = phrase.words[-1] if phrase.words else ""
    stem = listed("part", head) or listed("place", head) or head
    return bool(TWO.intersection(phrase.determiners)) or (head == f"{stem}s" and stem != "thread")


@dataclass
class _Places:
    """What the phrases of a clause say of where."""

    scenes: set[str] = field(default_factory=set)
    toward: set[str] = field(default_factory=set)
    """The prepositions before the bolt or hole."""
    at_support: set[str] = field(default_factory=set)
    """Those before the table, a tray or the like."""
    at_hand: set[str] = field(default_factory=set)
    each_of_two: bool = False


def _places(clause: Clause, glossary: Glossary) -> _Places | None:
    places, verb = _Places(), listed_sense("verb", clause.verb)
    for phrase in clause.phrases:
        place = glossary.sense("place", phrase.words[-1]) if phrase.words else "it"
        ways = set(phrase.prepositions)
        only_locates = (
            (place in SCENE_OF and verb == "grasp" and ways & {"beside", "near"})  # the nut beside the bolt
            or (place == "support" and places.toward and ways <= {"in", "on", "of", "at"})  # the hole in the block
            or (place == "support" and verb == "turn" and (ways >= {"down", "to"} or "against" in ways))
        )
        if only_locates:
            continue
        if not ways or place == "other" or (place == "it" and clause.inherited):
            return None
        if place == "support":
            places.at_support |= ways
        elif place == "hand":
            places.at_hand |= ways
        else:
            places.scenes |= {SCENE_OF[place]} if place in SCENE_OF else set()
            places.toward |= ways
            places.each_of_two |= bool(TWO.intersection(phrase.determiners))
    return places if places.at_support <= OUTWARD | {"up", "at", "on", "in"} else None


def _request(thing: Phrase, clause: Clause, glossary: Glossary, scenes: set[str]) -> Request | None:
    part = glossary.sense("part", thing.words[-1]) if thing.words else "either"
    places = _places(clause, glossary)
    if part == "other" or places is None or (places.toward | set(clause.particles)) & (OUTWARD | ELSEWHERE):
        return None
    named = (places.scenes | {SCENE_OF[part]} if part in SCENE_OF else places.scenes) or scenes
    if len(named) != 1:
        return None
    [scene] = named
    steps = steps_of(clause, verb_sense(clause, glossary, places.toward), scene == "nut_bolt", places.toward)
    fetched = bool(places.at_support & OUTWARD)
    if fetched and not places.toward and clause.verb in ("pull", "remove", "bring"):
        steps = PICK
    if places.at_hand & INWARD and clause.verb == "secure":
        steps = PICK
    is_left_there = not fetched and places.at_support - {"at"} and (steps not in (PICK, ()) or clause.verb == "hold")
    if steps is None or is_left_there:
        return None
    if fetched and steps and steps[0] > 0:  # "Move the nut from the table to the bolt"
        steps = PICK + steps
    parts = 2 if steps and (_is_plural(thing) or places.each_of_two) else 1
    another = not clause.inherited and bool(ANOTHER.intersection(thing.determiners + thing.words))
    return Request(scene, steps, parts, another, frozenset(thing.words[:-1]))
