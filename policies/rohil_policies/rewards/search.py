"""The search for a reward (ITS, section 3.1.3): write, train briefly, feed back, and write again."""

from collections.abc import Callable
from math import ceil
from pathlib import Path
from typing import Any, NamedTuple

from joblib import Parallel, cpu_count, delayed

from rohil_policies.language.authoring import Draft
from rohil_policies.language.program import RefusedError
from rohil_policies.rewards.candidates import Author, Candidate, Measured, Round, best_of
from rohil_policies.work import MAX_THREADS, Progress, tracked
from rohil_workcell.files import read_json, validate, write_atomically

FIRST_SHARE = 1 / 3
"""Of its steps, every candidate gets this much. Only the better half get the rest."""
MAX_ROUND_BYTES = 2**27


class Trained(NamedTuple):
    measured: Measured
    policy: Any


Train = Callable[[str, Trained | None, int], Trained]
"""Trains on a reward's source, afresh or further, up to so many steps. It runs in another process."""


class Budget(NamedTuple):
    candidates: int
    rounds: int
    steps: int
    until_reliable: bool = False
    """Whether to stop at the first round that has a reliable candidate."""


def search(folder: Path, author: Author, train: Train, budget: Budget, seed: int, progress: Progress) -> list[Round]:
    """Rounds that `folder` already holds are not done again."""
    rounds: list[Round] = []
    for number in range(1, budget.rounds + 1):
        if not (path := folder / f"round-{number}.json").exists():
            best, places = best_of(rounds), range(budget.candidates)
            written = (author(best, place, (seed * 1000 + number) * 1000 + place) for place in places)
            drafts = list(tracked(f"round {number}: writing", written, len(places), progress))
            done = Round(candidates=_try(drafts, train, budget, f"round {number}", progress))
            write_atomically(path, done.model_dump_json(indent=2).encode())
        rounds.append(validate(Round, read_json(path, MAX_ROUND_BYTES), path))
        if budget.until_reliable and (best := best_of(rounds)) and best.measured and best.measured.reliable:
            break
    return rounds


def _try(drafts: list[Draft], train: Train, budget: Budget, stage: str, progress: Progress) -> list[Candidate]:
    candidates = [Candidate(source=draft.source, refusals=draft.refusals) for draft in drafts]
    running: dict[int, Trained | None] = {place: None for place, draft in enumerate(drafts) if draft.passed}
    for label, steps in (("trying", ceil(FIRST_SHARE * budget.steps)), ("training the better half", budget.steps)):
        jobs = [delayed(_train)(train, drafts[place].source, earlier, steps) for place, earlier in running.items()]
        results = Parallel(min(cpu_count(), MAX_THREADS), return_as="generator")(jobs)
        trained: dict[int, Trained] = {}
        for result, place in zip(tracked(f"{stage}: {label}", results, len(jobs), progress), running, strict=True):
            if isinstance(result, Trained):
                trained[place] = result
                change: dict[str, Any] = {"measured": result.measured}
            else:
                change = {"measured": None, "refusals": (*drafts[place].refusals, str(result))}
            candidates[place] = candidates[place].model_copy(update=change)
        if budget.until_reliable and any(each.measured.reliable for each in trained.values()):
            break
        ranked = sorted(trained.items(), key=lambda item: item[1].measured.score, reverse=True)
        running = dict(ranked[: ceil(len(ranked) / 2)])
    return candidates


def _train(train: Train, source: str, earlier: Trained | None, steps: int) -> Trained | RefusedError:
    """Code may pass on samples, and yet give no number in a state that training finds."""
    try:
        return train(source, earlier, steps)
    except RefusedError as refusal:
        return refusal
