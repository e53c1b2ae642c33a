"""The assembly steps that a verb and its prepositions name."""

from rohil_policies.skills.retrieval.clause import Clause
from rohil_policies.skills.retrieval.glossary import Glossary, listed, listed_sense

Steps = tuple[int, ...]
PICK, PLACE, FINISH, WHOLE_JOB = (0,), (1,), (2,), (0, 1, 2)
TAKING = ("grasp", "take")
INWARD = frozenset({"in", "into", "inside", "within", "through"})
ONWARD = frozenset({"on", "onto", "upon", "atop", "over", "above", "to", "toward", "towards", "around"})
OUTWARD = frozenset({"off", "out", "from", "of"})
ELSEWHERE = frozenset({"away", "apart", "under", "below", "beside", "behind", "near", "across", "between"})
LOWERING = ("lower", "drop", "slide", "ease")


def verb_sense(clause: Clause, glossary: Glossary, toward: set[str]) -> str:
    """A verb that is not listed is trusted only as far as the rest of the clause bears it out."""
    leads_there = bool(toward & (INWARD | ONWARD))
    if clause.verb in ("leave", "tap", "wiggle") and leads_there and (clause.inherited or "into" in toward):
        return "put"
    if not clause.verb or listed("verb", clause.verb):
        return listed_sense("verb", clause.verb) or ""
    if leads_there or "down" in toward or INWARD.intersection(clause.particles):
        sense = glossary.sense("motion", clause.verb)
        return sense if sense in ("turn", "undo", "other") else "put"
    sense = glossary.sense("verb", clause.verb)
    return sense if sense in TAKING or (sense == "turn" and clause.particles) else "other"


def steps_of(clause: Clause, sense: str, is_nut: bool, toward: set[str]) -> Steps | None:
    """`toward` are the prepositions before the bolt or hole. None for what no skill does."""
    ways = toward | set(clause.particles)
    if clause.is_statement:
        return () if not sense and not toward else None
    if sense in ("undo", "other"):
        return None
    if _is_whole_job(clause, sense, toward):
        return WHOLE_JOB
    if "and" in toward or "together" in ways:
        return PLACE if sense == "align" else None
    if sense in ("release", "approach") or not (sense or ways):
        return None if toward and sense == "approach" else ()
    if sense in TAKING and not toward and ways <= {"up"}:
        return PICK
    if sense == "grasp" and not (clause.verb == "hold" and toward & ONWARD):
        return None
    if sense == "take" and clause.verb != "get" and ways <= {"on", "in", "at", "up"}:
        return None
    return (_nut_steps if is_nut else _peg_steps)(clause.verb, sense, toward, ways)


def _is_whole_job(clause: Clause, sense: str, toward: set[str]) -> bool:
    if sense == "join" or (clause.is_job and not sense):
        return True
    if clause.is_job and sense in ("push", "turn") and {"full", "whole", "entire"} & set(clause.said.split()):
        return True
    together = "together" in (*clause.particles, *toward)
    return (together and sense in ("put", "push", "turn")) or ("and" in toward and sense == "turn")


def _nut_steps(verb: str, sense: str, toward: set[str], ways: set[str]) -> Steps | None:
    if sense == "turn" or verb == "drive":
        return None if "up" in toward or ways & {"over", "around", "back"} else FINISH
    if toward & INWARD:
        return None
    if sense == "push":
        return PLACE if toward & ONWARD and verb != "insert" else None
    if ways == toward == {"down"} and verb not in LOWERING:
        return FINISH
    return _placing(verb, sense, toward, ways)


def _peg_steps(verb: str, sense: str, toward: set[str], ways: set[str]) -> Steps | None:
    if sense == "turn":
        return FINISH if toward & INWARD else None
    if sense == "push":
        return PLACE if ways & {"over", "above", "toward", "towards"} else None if "up" in ways else FINISH
    if ways & INWARD:
        return FINISH
    sinks = (
        toward in ({"down"}, {"with"})
        or (verb in ("seat", "fit", "slide") and not ways & ONWARD)
        or (verb == "fit" and ways == {"to"})
        or (ways == {"home"} and verb not in ("move", "bring", "put", "set", "place"))
    )
    return FINISH if sense == "put" and sinks else _placing(verb, sense, toward, ways)


def _placing(verb: str, sense: str, toward: set[str], ways: set[str]) -> Steps | None:
    """With no word of the bolt or hole, "place the nut" is a step, and "put the nut down" is not."""
    brought_over = ways == {"over"} and verb in ("move", "carry", "bring")
    understood = ways & {"on", "home"} or brought_over or sense == "align" or verb in ("place", "seat", "mount", "fit")
    return PLACE if toward or (understood and "back" not in ways) else None
