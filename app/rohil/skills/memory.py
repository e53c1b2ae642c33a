"""What a bench remembers from one skill to the next. A skill's own folder never changes."""

import hashlib
import time
from pathlib import Path
from typing import Literal

from platformdirs import user_state_path

from rohil.plan import Setup
from rohil_workcell.errors import InputError
from rohil_workcell.files import Section, read_json, validate, write_atomically
from rohil_workcell.task import Placement

LASTS_S = 3600


class Left(Section):
    """How a skill left its last part and fixture."""

    kit: str
    at: float
    held: bool
    part: Placement
    """In the tool's frame if it is held, and otherwise in the task frame."""
    fixture: Placement


class _Record(Section):
    version: Literal[1] = 1
    confirmed: tuple[str, ...] = ()
    left: Left | None = None


class BenchMemory:
    """A robot's outlasts the launch. Any change to the bench file, or another address, makes a new bench."""

    def __init__(self, setup: Setup) -> None:
        bench = hashlib.sha256(f"{setup.robot_ip} {setup.bench.model_dump_json()}".encode()).hexdigest()[:16]
        self._file = user_state_path("rohil") / "benches" / f"{bench}.json" if setup.robot == "real" else None
        self._simulated = _Record()

    @property
    def _record(self) -> _Record:
        """Read anew each time, since a person may delete the file while a server runs."""
        if not self._file:
            return self._simulated
        return _read(self._file) if self._file.exists() else _Record()

    def is_confirmed(self, model: str) -> bool:
        return model in self._record.confirmed

    def confirm(self, model: str) -> None:
        self._change(confirmed=(*self._record.confirmed, model))

    def left(self, kit: str) -> Left | None:
        left = self._record.left
        return left if left and left.kit == kit and 0 <= time.time() - left.at < LASTS_S else None

    def leave(self, left: Left | None) -> None:
        self._change(left=left)

    def _change(self, **fields: object) -> None:
        record = self._record.model_copy(update=fields)
        if self._file:
            write_atomically(self._file, record.model_dump_json(indent=2).encode())
        else:
            self._simulated = record


def fingerprint(folder: Path, kit: str) -> str:
    """Of what moves the arm. A name or a number may mean another skill in another space, or after an upgrade."""
    digest = hashlib.sha256(kit.encode())
    for path in sorted((*folder.rglob("*.safetensors"), *folder.glob("task.yaml"))):
        digest.update(path.read_bytes())
    return digest.hexdigest()[:16]


def _read(file: Path) -> _Record:
    try:
        return validate(_Record, read_json(file), file)
    except InputError as error:
        raise InputError(f"{error}; delete it, and each skill's next run is a first one") from None
