"""A sweep file, and the runs that it stands for."""

import hashlib
import json
import math
import re
import shlex
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import BeforeValidator, Field

from rohil_workcell.errors import InputError
from rohil_workcell.files import Section, WholeNumber, unknown
from rohil_workcell.task import Name

COMMANDS = (
    "train",
    "eval",
    "relight",
    "finetune",
    "lifelong",
    "classifier collect",
    "classifier train",
    "reward search",
    "skills learn",
    "skills compare",
)
NOT_IN_FILES = ("--python", "--cosmos", "--cosmos-python", "--robot", "--robot-ip")
"""A sweep file starts no program but rohil, and moves no robot."""
WORKER = "--worker"
"""Stands for the --python that the sweep is given."""
MAX_RUNS = 10_000
LABEL = r"[A-Za-z0-9][A-Za-z0-9_.+-]{0,63}"


def _plain_values(given: Any) -> Any:
    given = [given] if isinstance(given, str) else given
    if odd := [each for each in given or () if not (isinstance(each, str) and re.fullmatch(LABEL, each))]:
        raise ValueError(f"{str(odd[0])[:80]!r} cannot be part of a folder's name; write each value as `name: value`")
    return given


Values = Annotated[tuple[str, ...] | dict[str, str], Field(min_length=1), BeforeValidator(_plain_values)]
"""A list of words; or for each name, the words that it stands for."""


class Stage(Section):
    name: Name
    vary: dict[Name, Values] = Field({}, max_length=16)
    """Every combination is a run."""
    commands: tuple[str, ...] = Field(min_length=1, max_length=100)
    """Each run's, in order, without `rohil`. They may hold {run}, {out}, {here}, and the names of `vary`."""
    report: tuple[str, ...] = ()
    """Keys of the results, to be averaged over `seed`. Default: every number."""


class Sweep(Section):
    version: Annotated[Literal[1], WholeNumber] = 1
    stages: tuple[Stage, ...] = Field(min_length=1, max_length=100)
    """A stage starts when the one before has ended, so it may use that one's folders."""


class Run(NamedTuple):
    stage: str
    values: dict[str, str]
    folder: Path
    commands: list[list[str]]
    fingerprint: str
    """Of the commands, wherever the sweep lies."""

    @property
    def name(self) -> str:
        return f"{self.stage}/{self.folder.name}"


def runs_of(sweep: Sweep, file: Path, out: Path, python: str | None = None) -> list[list[Run]]:
    """By stage."""
    if (count := sum(math.prod(map(len, stage.vary.values())) for stage in sweep.stages)) > MAX_RUNS:
        raise InputError(f"{file}: it has {count} runs; the limit is {MAX_RUNS}")
    try:
        stages, seen = [list(_stage_runs(stage, file, out, python)) for stage in sweep.stages], set()
        for run in (run for runs in stages for run in runs):
            if run.name in seen:
                raise ValueError(f"two runs would both be {run.name}")
            seen.add(run.name)
    except ValueError as error:
        raise InputError(f"{file}: {error}") from None
    return stages


def _stage_runs(stage: Stage, file: Path, out: Path, python: str | None) -> Iterator[Run]:
    places = ("run", "out", "here")
    if taken := set(places) & set(stage.vary):
        raise ValueError(f"stage {stage.name}: {min(taken)} is a folder's name, so it cannot be varied")
    lines = [_words(stage, line) for line in stage.commands]
    typed = " ".join(
        [
            *stage.commands,
            *(each for given in stage.vary.values() if isinstance(given, dict) for each in given.values()),
        ]
    )
    if unused := [name for name in stage.vary if f"{{{name}}}" not in typed]:
        raise ValueError(f"stage {stage.name}: no command holds {{{unused[0]}}}, so varying it would change nothing")
    for labels in product(*stage.vary.values()):
        values = dict(zip(stage.vary, labels, strict=True))
        folder = out / stage.name / ("-".join(labels) or "run")
        words = {key: _words(stage, given[values[key]]) for key, given in stage.vary.items() if isinstance(given, dict)}
        filled, portable = (
            [
                [word for each in line for word in _fill(each, values | dict(zip(places, folders, strict=True)), words)]
                for line in lines
            ]
            for folders in ((str(folder), str(out), str(file.absolute().parent)), places)
        )
        for command in filled:
            _check(stage, command)
            command[:] = [part for word in command for part in _with_python(stage, word, python)]
        yield Run(stage.name, values, folder, filled, hashlib.sha256(json.dumps(portable).encode()).hexdigest()[:16])


def _words(stage: Stage, line: str) -> list[str]:
    try:
        words = shlex.split(line)
    except ValueError as error:
        raise ValueError(f"stage {stage.name}: {str(error).lower()} in {line[:80]!r}") from None
    return words[1:] if words[:1] == ["rohil"] else words


def _fill(word: str, values: dict[str, str], words: dict[str, list[str]]) -> list[str]:
    """No shell is involved, so a value stays one word, whatever is in it."""
    if word[:1] + word[-1:] == "{}" and word[1:-1] in words:
        return [filled for each in words[word[1:-1]] for filled in _fill(each, values, {})]
    if missing := [name for name in re.findall(r"\{(\w*)\}", word) if name not in values]:
        raise ValueError(unknown("placeholder", missing[0], values))
    if (inside := [name for name in words if f"{{{name}}}" in word]) and not word.startswith(("{out}", "{run}")):
        raise ValueError(
            f"{{{inside[0]}}} stands for words, so it must stand alone in {word[:80]!r}, or be in a path under {{out}}"
        )
    return [re.sub(r"\{(\w*)\}", lambda slot: values[slot[1]], word)]


def _with_python(stage: Stage, word: str, python: str | None) -> list[str]:
    if word != WORKER:
        return [word]
    if not python:
        raise ValueError(f"stage {stage.name}: it has {WORKER}; name that interpreter with `rohil sweep --python`")
    return ["--python", python]


def _check(stage: Stage, command: list[str]) -> None:
    if not any(command[: len(known.split())] == known.split() for known in COMMANDS):
        raise ValueError(f"stage {stage.name}: {unknown('command', ' '.join(command[:2]), COMMANDS)}")
    if refused := [word for word in command if word.partition("=")[0] in NOT_IN_FILES]:
        hint = f"; write {WORKER}, and give it to `rohil sweep`" * refused[0].startswith("--python")
        raise ValueError(f"stage {stage.name}: a sweep file may not hold {refused[0].partition('=')[0]}{hint}")
