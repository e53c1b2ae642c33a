"""The weights for each switch of task, all settled before training starts."""

from collections.abc import Callable
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import TypeVar

from rohil.lifelong.record import Record
from rohil_policies.language.client import LanguageModel
from rohil_policies.language.program import MAX_CHARACTERS, RefusedError
from rohil_policies.lifelong import weighting
from rohil_policies.lifelong.methods import METHODS
from rohil_policies.lifelong.sequential import Weights
from rohil_workcell.errors import InputError
from rohil_workcell.files import write_atomically

Result = TypeVar("Result")


def plan_switches(record: Record, model: LanguageModel | None) -> list[Weights | None]:
    """For each turn; None where nothing is weighted. A function that the run holds is never written again."""
    history, seed, kind = record.history, record.asked.seed, METHODS[record.asked.method].weighted_by
    switches = list(pairwise([history.before or "", *(task.name for task in record.schedule)]))
    descriptions = {each.task.name: each.task.description for each in history.known}
    if kind == "model" and model:
        assign = cache(lambda now, before: weighting.assign_weights(model, descriptions, now, before, seed))
        return [assign(now, before) if before else None for before, now in switches]
    if kind != "functions":
        return [None] * len(switches)

    def applied(name: str, write: Callable[[LanguageModel], str], apply: Callable[[str], Result]) -> Result:
        kept, asked = record.path / f"{name}.py", record.asked
        stored = [
            path for path in (kept, asked.source and not model and asked.source / kept.name) if path and path.exists()
        ]
        if name in asked.functions and not kept.exists():
            origin, source = f"--functions: {kept.name}", asked.functions[name]
        elif stored:
            origin, source = str(stored[0]), read_function(stored[0])
        else:
            origin, source = f"the {name} function", write(model) if model else weighting.SHIPPED[name]()
        try:
            result = apply(source)
        except RefusedError as refusal:
            raise InputError(f"{origin}: {refusal}") from None
        if not kept.exists():
            write_atomically(kept, source.encode())
        return result

    facts = [each.facts for each in history.known if each.facts]
    similarity = applied(
        "similarity",
        lambda asked: weighting.write_similarity(asked, descriptions, facts, seed),
        lambda source: weighting.similarities(source, facts),
    )
    table = applied(
        "weights",
        lambda asked: weighting.write_weights(asked, descriptions, similarity, seed),
        lambda source: weighting.weights_for(source, similarity),
    )
    history.similarity = {name: values.round(4).tolist() for name, values in similarity.items()}
    at = history.names.index
    return [Weights(*table[at(now), at(before)].tolist()) if before else None for before, now in switches]


def read_function(path: Path) -> str:
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        return file.read(MAX_CHARACTERS + 1)
