"""SDW's two functions: from a pair of tasks to their similarity, and from that to the weights."""

from collections.abc import Callable, Mapping, Sequence
from itertools import product
from pathlib import Path

import numpy as np

from rohil_policies.language.authoring import grammar, write
from rohil_policies.language.client import LanguageModel
from rohil_policies.language.program import Program, RefusedError
from rohil_policies.lifelong.facts import MEANINGS, Facts
from rohil_policies.lifelong.sequential import Weights
from rohil_workcell.errors import RohilError

SHIPPED = {name: (Path(__file__).parent / f"{name}.py.txt").read_text for name in ("similarity", "weights")}
Similarity = dict[str, np.ndarray]
"""For each aspect, a row for the task that begins and a column for the one before."""
SETTING = (
    "One policy is trained by reinforcement on these tasks, one after another. It should learn each new task "
    "quickly and forget no old one.\n\n{tasks}\n\n"
)
WEIGHT_MEANINGS = (
    "buffer is the share of the replay buffer kept for old tasks, replay is the share of a batch that is replayed, "
    "and consistency is how strongly the policy is held to what it did on old tasks. Each is from 0 to 1."
)


def similarities(source: str, facts: Sequence[Facts]) -> Similarity:
    pairs = list(product(facts, repeat=2))
    inputs = {
        f"{when}_{name}": np.array([getattr(pair[index], name) for pair in pairs])
        for index, when in enumerate(("now", "before"))
        for name in MEANINGS
    }
    results = _in_range(source, "similarity", inputs)
    if unusable := [name for name in results if not name.isidentifier()]:
        raise RefusedError(_last_line(source), f"the key {unusable[0]!r} must be one word, to be used as a name")
    return {name: values.reshape(len(facts), -1) for name, values in results.items()}


def weights_for(source: str, similarity: Similarity) -> np.ndarray:
    """The task that begins × the one before × the fields of `Weights`."""
    results = _weights(source, {name: values.ravel() for name, values in similarity.items()})
    return results.reshape(*next(iter(similarity.values())).shape, -1)


def write_similarity(model: LanguageModel, tasks: Mapping[str, str], facts: Sequence[Facts], seed: int) -> str:
    """`tasks` are descriptions, by name."""
    known = "\n".join(f"- now_{name}, before_{name}: {meaning}" for name, meaning in MEANINGS.items())
    request = (
        "Write a Python function that tells how similar the task that begins is to the one before, in a few aspects "
        f"such as state, action and reward. Each must be from 0 to 1. It may use these names:\n{known}\n\n{grammar({})}"
        "\n\nIts form is:\n```python\ndef similarity():\n"
        '    return {"state": clip(dot(now_looks, before_looks), 0, 1)}\n```'
    )
    return _written(model, tasks, request, lambda source: similarities(source, facts), seed)


def write_weights(model: LanguageModel, tasks: Mapping[str, str], similarity: Similarity, seed: int) -> str:
    request = (
        f"When a task begins, its similarity to the one before is given, from 0 to 1, as: {', '.join(similarity)}. "
        f"Write a Python function that sets three weights from those. {WEIGHT_MEANINGS} More similar tasks should get "
        f"higher weights.\n\n{grammar({})}\n\nIts form is:\n{_weights_form(next(iter(similarity)))}"
    )
    return _written(model, tasks, request, lambda source: weights_for(source, similarity), seed)


def assign_weights(model: LanguageModel, tasks: Mapping[str, str], now: str, before: str, seed: int) -> Weights:
    """The paper's ablation PA, with no similarity in between."""

    def assigned(source: str) -> Weights:
        return Weights(*_weights(source, {"one": np.ones(1)})[0].tolist())

    request = f"{before} has ended and {now} begins. Choose three numbers. {WEIGHT_MEANINGS} Answer in this form:\n"
    return assigned(_written(model, tasks, request + _weights_form("0.5"), assigned, seed))


def _weights_form(example: str) -> str:
    entries = ", ".join(f'"{name}": {example}' for name in Weights._fields)
    return f"```python\ndef weights():\n    return {{{entries}}}\n```"


def _written(
    model: LanguageModel, tasks: Mapping[str, str], request: str, check: Callable[[str], object], seed: int
) -> str:
    listed = "\n".join(f"- {name}: {description}" for name, description in tasks.items())
    draft = write(model, [{"role": "user", "content": SETTING.format(tasks=listed) + request}], check, seed)
    if not draft.passed:
        raise RohilError(
            f"the model wrote no function that can be used; the last was refused at {draft.refusals[-1][:200]}. "
            "Try a larger model, or another seed"
        )
    return draft.source


def _weights(source: str, inputs: Mapping[str, np.ndarray]) -> np.ndarray:
    if set(results := _in_range(source, "weights", inputs)) != set(Weights._fields):
        raise RefusedError(_last_line(source), f"weights must return just these keys: {', '.join(Weights._fields)}")
    return np.column_stack([results[name] for name in Weights._fields])


def _in_range(source: str, entry: str, inputs: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    results = Program(source, entry, inputs)(inputs)
    for name, values in results.items():
        if (outside := values[abs(values - 0.5) > 0.5 + 1e-6]).size:
            raise RefusedError(_last_line(source), f"{name!r} comes to {outside[0]:.3g}, and must be from 0 to 1")
    return {name: values.clip(0, 1) for name, values in results.items()}


def _last_line(source: str) -> int:
    return len(source.rstrip().splitlines())
