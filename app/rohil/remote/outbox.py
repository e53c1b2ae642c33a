"""The files between the actor and the courier, so that no fault of the network can stall the control loop."""

import json
import shutil
from dataclasses import asdict, dataclass
from pathlib import Path


@dataclass(frozen=True)
class Standing:
    """What the learner last said."""

    episodes: int = 0
    updates: int = 0
    owed_updates: int = 0
    saved_updates: int = -1
    """Of the state that the run folder now holds."""


class Outbox:
    """All in it can be made again from the run, so nothing is synced to the disk."""

    def __init__(self, run: Path) -> None:
        self.path = run / "cache" / "outbox"
        self.weights, self.save_wanted, self._standing = (self.path / name for name in ("weights", "save", "standing"))

    def clear(self) -> None:
        shutil.rmtree(self.path, ignore_errors=True)
        self.path.mkdir(parents=True)

    def parcel(self, number: int) -> Path:
        """Its first byte says whether more stored episodes follow. With no more bytes, it forgets all so far."""
        return self.path / str(number)

    def put(self, path: Path, content: bytes) -> None:
        (partial := path.with_suffix(".partial")).write_bytes(content)
        partial.replace(path)

    @property
    def standing(self) -> Standing:
        return Standing(**json.loads(self._standing.read_bytes())) if self._standing.exists() else Standing()

    @standing.setter
    def standing(self, standing: Standing) -> None:
        self.put(self._standing, json.dumps(asdict(standing)).encode())
