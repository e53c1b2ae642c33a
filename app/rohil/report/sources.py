"""Finding the run that another was fine-tuned from, which may have moved since, or given its place to another."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

import numpy as np

from rohil.report.stored import FinetuneRecord, StoredRun
from rohil.runs import Run
from rohil_policies.data.episode import Episode
from rohil_workcell.errors import InputError


def find_sources(runs: Sequence[StoredRun]) -> dict[StoredRun, Run | None]:
    """For each fine-tuned run."""
    return {
        run: next((c for c in _candidates(run.run, record, runs) if _is_source(c, run.run, record)), None)
        for run in runs
        if (record := run.finetuning)
    }


def _candidates(tuned: Run, record: FinetuneRecord, given: Sequence[StoredRun]) -> Iterator[Run]:
    """The given runs, then the place on record, then the folder of that name beside the fine-tuned run."""
    others = [each for each in given if each.run is not tuned]
    yield from (each.run for each in others if each.run.path.resolve().name == record.source.name)
    yield from (each.run for each in others if not each.finetuning)
    for path in (record.source, tuned.path.resolve().parent / record.source.name):
        with suppress(InputError, OSError):
            if (run := Run.open(path)).path.resolve() != tuned.path.resolve():
                yield run


def _is_source(candidate: Run, tuned: Run, record: FinetuneRecord) -> bool:
    """Fine-tuning copies the settings and the episodes. The last held-out one is not a shared demonstration."""
    own, other = (
        (run.task.name, run.settings.training.seed, run.settings.training.recipe) for run in (tuned, candidate)
    )
    if own != other or not candidate.folder.checkpoint_at(record.checkpoint).exists():
        return False
    files = [run.path / "episodes" / max(record.held_out, default="") for run in (tuned, candidate)]
    if not files[0].is_file():  # With the copies deleted, only the name is left to go by.
        return candidate.path.resolve().name == record.source.name
    with suppress(InputError):
        copied, recorded = (Episode.read(path, observations=False, record=False).action for path in files)
        return np.array_equal(copied, recorded)
    return False
