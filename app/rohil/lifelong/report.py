"""Lifelong runs on one HTML page: their figures, a curve for each task, the similarities, and the weights."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from rohil.lifelong.record import Record
from rohil.report.page import Content, check_page_name, template
from rohil.report.plots import Chart, Curve, Panel, Point
from rohil.report.tables import NOTHING, Cell, Table
from rohil_policies.lifelong.sequential import Weights
from rohil_workcell.files import write_atomically


def write_report(records: Sequence[Record], out: Path) -> dict[str, Any]:
    check_page_name(out)
    content = {
        "figures": Content.of([_figures(records)]),
        "curves": Content.of(charts=_curves(records)),
        "similarity": Content.of(_similarities(records)),
        "switches": Content.of(_switches(records)),
    }
    write_atomically(out, template("lifelong").render(content=content, run_count=len(records)).encode(errors="replace"))
    return {"report": str(out), "runs": len(records)}


def _label(record: Record) -> str:
    return f"{record.path.resolve().name}: {record.asked.method}, seed {record.asked.seed}"


def _figures(records: Sequence[Record]) -> Table:
    rows = []
    for record in records:
        figures, turns = record.figures(), f"{len(record.history.turns)} of {len(record.schedule)}"
        numbers = [NOTHING if figures[key] is None else f"{figures[key]:.3f}" for key in "PFT"]
        rows.append(
            list(map(Cell, [_label(record), record.asked.sequence.name, turns, f"{figures['steps']:,}", *numbers]))
        )
    return Table("", ["run", "sequence", "turns", "steps", "P ↑", "F ↓", "T ↑"], rows)


def _curves(records: Sequence[Record]) -> Iterator[Chart]:
    curves: dict[str, list[Curve]] = {}
    for record in records:
        steps = [each.steps for each in record.history.evaluations]
        for index, task in enumerate(record.tasks):
            points = [[Point(each.scores[index])] for each in record.history.evaluations]
            curves.setdefault(task.name, []).append(Curve(_label(record), steps, points))
    return (Chart(name, "steps", [Panel("score")], own) for name, own in curves.items())


def _similarities(records: Sequence[Record]) -> Iterator[Table]:
    """Seeds share theirs."""
    for record in {repr((each.history.names, each.history.similarity)): each for each in records}.values():
        if aspects := record.history.similarity:
            names, rows = record.history.names, []
            for now, name in enumerate(names):
                each_pair = [
                    {key: table[now][before] for key, table in aspects.items()} for before in range(len(names))
                ]
                rows.append([Cell(name), *map(_similarity_cell, each_pair)])
            yield Table(_label(record), ["begins \\ before", *names], rows)


def _similarity_cell(aspects: dict[str, float]) -> Cell:
    mean = float(np.mean(list(aspects.values())))
    return Cell(f"{mean:.2f}", [f"{name} {value:.2f}" for name, value in aspects.items()], share=mean)


def _switches(records: Sequence[Record]) -> Iterator[Table]:
    for record in records:
        rows = [
            [Cell(f"{turn.evaluations[-1].steps:,}"), Cell(turn.task), *(Cell(f"{each:.2f}") for each in turn.weights)]
            for turn in record.history.turns
            if turn.weights
        ]
        if rows:
            yield Table(_label(record), ["until step", "task", *Weights._fields], rows)
