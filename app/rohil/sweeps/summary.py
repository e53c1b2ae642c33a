"""A sweep's results: every run as a row, and means over the seeds."""

import csv
import io
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from scipy import stats

from rohil.sweeps.plan import Run, Stage
from rohil.sweeps.running import done_of, is_finished
from rohil_workcell.files import write_atomically


def figures_of(run: Run) -> dict[str, float]:
    """Nested keys are joined by dots. Of two commands with one key, the later counts."""
    return dict(pair for result in done_of(run).results for pair in _numbers(result, ""))


def write_table(path: Path, runs: Sequence[Run]) -> None:
    rows = [{"stage": run.stage, **figures_of(run), **run.values} for run in runs if is_finished(run)]
    columns = dict.fromkeys(
        ["stage", *(key for run in runs for key in run.values), *(key for row in rows for key in row)]
    )
    writer = csv.DictWriter(text := io.StringIO(), list(columns))
    writer.writeheader()
    writer.writerows(rows)
    write_atomically(path, text.getvalue().encode())


def means(stage: Stage, runs: Sequence[Run]) -> Iterator[dict[str, Any]]:
    groups: dict[tuple, list[dict[str, float]]] = {}
    for run in filter(is_finished, runs):
        groups.setdefault(tuple(pair for pair in run.values.items() if pair[0] != "seed"), []).append(figures_of(run))
    for values, seeds in groups.items():
        keys = dict.fromkeys(key for figures in seeds for key in figures)
        shown = [key for key in keys if not stage.report or {key, key.partition(".")[0]} & set(stage.report)]
        figures = {key: _spread([each[key] for each in seeds if key in each]) for key in shown}
        yield {"stage": stage.name, "values": dict(values), "seeds": len(seeds), "figures": figures}


def _spread(values: list[float]) -> dict[str, float | None]:
    """The interval is Student's, at 95 %."""
    half = float(stats.sem(values) * stats.t.ppf(0.975, len(values) - 1)) if len(values) > 1 else None
    return {"mean": float(np.mean(values)), "plus_minus": half, "low": min(values), "high": max(values)}


def _numbers(result: dict[str, Any], prefix: str) -> Iterator[tuple[str, float]]:
    for key, value in result.items():
        if isinstance(value, dict):
            yield from _numbers(value, f"{prefix}{key}.")
        elif isinstance(value, int | float):
            yield f"{prefix}{key}", float(value)
