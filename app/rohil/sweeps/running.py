"""Doing a sweep's runs. Each command's result is kept as it comes, so a restart skips what has finished."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path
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
    waiting, stop = [run for run in runs if not is_finished(run)], threading.Event()
    pool = ThreadPoolExecutor(workers)
    try:
        futures = {pool.submit(_finish, run, execute, stop): run for run in waiting}
        for future in tracked(runs[0].stage, as_completed(futures), len(futures), progress):
            if failure := future.result():
                tell(f"{futures[future].name} failed: {failure}")
                yield futures[future].name
    finally:
        stop.set()
        pool.shutdown(wait=False, cancel_futures=True)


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
