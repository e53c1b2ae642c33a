"""Doing a sweep's runs. Each command's result is kept as it comes, so a restart skips what has finished."""

import threading
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from queue import SimpleQueue
from typing import Any, Literal

from pydantic import BaseModel

from rohil.sweeps.plan import Run
from rohil.sweeps.workers import Execute
from rohil_policies.work import Progress, tracked
from rohil_workcell.errors import InputError
from rohil_workcell.files import read_json, validate, write_atomically


class Done(BaseModel):
    version: Literal[1] = 1
    fingerprint: str
    results: list[dict[str, Any]] = []
    """Of the commands that have finished."""


def done_of(run: Run) -> Done:
    if not (path := _beside(run, "json")).exists():
        return Done(fingerprint=run.fingerprint)
    if (done := validate(Done, read_json(path, 100_000_000), path)).fingerprint != run.fingerprint:
        raise InputError(f"{path}: that run had other commands; delete it and its folder, or name another --out")
    return done


def is_finished(run: Run) -> bool:
    return len(done_of(run).results) == len(run.commands)


def run_stage(
    runs: list[Run], execute: Execute, workers: int, progress: Progress, tell: Callable[[str], None]
) -> Iterator[str]:
    """Yields the name of each run that fails. The others go on."""
    waiting, queue = [run for run in runs if not is_finished(run)], SimpleQueue[Run | None]()
    ended, stop = SimpleQueue[tuple[Run, str]](), threading.Event()

    def work() -> None:
        while run := queue.get():
            try:
                ended.put((run, _finish(run, execute, stop)))
            except Exception as error:
                ended.put((run, str(error)))

    for each in (*waiting, *[None] * workers):
        queue.put(each)
    for _ in range(min(workers, len(waiting))):  # Not a pool, which Python would wait for after Ctrl-C.
        threading.Thread(target=work, daemon=True).start()
    try:
        for run, failure in tracked(runs[0].stage, (ended.get() for _ in waiting), len(waiting), progress):
            if failure:
                tell(f"{run.name} failed: {failure}")
                yield run.name
    finally:
        stop.set()


def check_inputs(runs: Sequence[Run], earlier: Sequence[Run]) -> None:
    """A folder that is half trained would give a figure that looks like any other."""
    unfinished = {run.folder: run.name for run in earlier if not is_finished(run)}
    for run in runs:
        paths = (Path(word.rpartition("=")[2]) for words in run.commands for word in words)
        if needed := [unfinished[each] for path in paths for each in (path, *path.parents) if each in unfinished]:
            raise InputError(f"{run.name} uses {needed[0]}, which has not finished; run that first")


def _finish(run: Run, execute: Execute, stop: threading.Event) -> str:
    done = done_of(run)
    run.folder.parent.mkdir(parents=True, exist_ok=True)
    for words in run.commands[len(done.results) :]:
        if stop.is_set():
            break
        result, failure = execute(words, str(Path.cwd()), str(_beside(run, "log")))
        if result is None:
            return failure
        done.results.append(result)
        write_atomically(_beside(run, "json"), done.model_dump_json(indent=2).encode())
    return ""


def _beside(run: Run, suffix: str) -> Path:
    return run.folder.with_name(f"{run.folder.name}.{suffix}")
