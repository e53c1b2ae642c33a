"""How often a command gives exactly the right components.

    OMP_NUM_THREADS=1 python benchmarks/components.py test

`test` is generated, from patterns and objects that training never had. `free` and `free-tuning` are the
commands of benchmarks/retrieval.py, which were written one by one, with typos, for the built-in scenes.
"""

import csv
import time
from collections import Counter
from pathlib import Path

import typer
from harness import percentiles_ms, report
from scipy.stats import binomtest

from rohil.rewards.scenes import BUILT_IN, components_in
from rohil_policies.rewards.commands import examples
from rohil_policies.rewards.components import bind
from rohil_policies.rewards.reader import Reader
from rohil_workcell.assembly.jobs import Job
from rohil_workcell.assembly.kits import DEFAULT_KITS
from rohil_workcell.errors import InputError

FREE = {"free": "held_out.csv", "free-tuning": "tuning.csv"}


def cases(commands: str, count: int, seed: int) -> list[tuple]:
    """Each text with its scene and its components."""
    if commands not in FREE:
        return [(text, scene, bind(clauses, scene)) for text, clauses, scene in examples(commands, count, seed)]
    with (Path(__file__).parent / "commands" / FREE[commands]).open() as file:
        rows = [row for row in csv.DictReader(file) if row["scene"] in DEFAULT_KITS or not row["steps"]]
    jobs = {}
    for row in rows[:: max(len(rows) // count, 1)]:
        try:
            jobs[row["command"]] = row["steps"] and Job(DEFAULT_KITS[row["scene"]], tuple(row["steps"].split()))
        except InputError:  # No one skill could do it.
            continue
    return [(text, BUILT_IN, components_in(job) if job else []) for text, job in jobs.items()]


def main(
    commands: str, count: int = 500, seed: int = 0, adapter: Path | None = None, show_misses: bool = False
) -> None:
    reader, tally, seconds = Reader(adapter), Counter(), []
    for text, scene, expected in cases(commands, count, seed):
        started, refusal = time.perf_counter(), ""
        try:
            found = reader.components(text, scene)
        except InputError as error:
            found, refusal = [], str(error)[:40]
        seconds.append(time.perf_counter() - started)
        for group in ("all", "assembly" if expected else "to refuse"):
            tally[group, "right" if found == expected else "wrong" if found else "refused"] += 1
        if show_misses and found != expected:
            print(text, "=>", refusal or "; ".join(map(str, found)), "|", " ".join(each.action for each in expected))
    for group in ("all", "assembly", "to refuse"):
        counts = {kind: tally[group, kind] for kind in ("right", "wrong", "refused")}
        interval = binomtest(counts["right"], sum(counts.values())).proportion_ci(method="wilson")
        report(f"{commands}: {group}", **counts, interval=[round(end, 3) for end in interval])
    report("a command", **percentiles_ms(seconds))


typer.run(main)
