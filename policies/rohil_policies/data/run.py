"""Where each thing lies in a run folder."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from rohil_policies.data.episode import Episode
from rohil_workcell.errors import InputError
from rohil_workcell.files import unknown

SUFFIX = ".safetensors"


@dataclass
class Tally:
    demonstrations: int = 0
    steps: int = 0
    intervention_steps: int = 0

    def count(self, episode: Episode) -> None:
        if episode.demonstration:
            self.demonstrations += 1
            return
        self.steps += len(episode)
        if self.steps > 0:
            self.intervention_steps += int(episode.operator.sum())


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.features = path / f"features{SUFFIX}"
        """The fitted preprocessing. It is written once, and each checkpoint carries a copy."""
        self.learner = path / f"learner{SUFFIX}"
        self.cache = path / "cache"
        self.relit = path / "relit"
        self.finetuning = path / "finetune.json"
        """In a fine-tuned run: how it was made, and its drift."""
        self.tensorboard = path / "tensorboard"
        self.reports = path / "reports"
        self._last_episode: int | None = None

    def episodes(self) -> list[Path]:
        return _numbered(self.path / "episodes")

    def tally(self, inherited_steps: int = 0, episodes: Sequence[Path] = ()) -> Tally:
        """Reads every episode's labels, so a damaged one is named here."""
        tally = Tally(steps=-inherited_steps)
        for path in episodes or self.episodes():
            tally.count(Episode.read(path, observations=False, record=False))
        return tally

    def add(self, episode: Episode) -> Path:
        if self._last_episode is None:
            self._last_episode = max((int(path.stem) for path in self.episodes()), default=-1)
        self._last_episode += 1
        path = self.path / "episodes" / f"{self._last_episode:06d}{SUFFIX}"
        episode.write(path)
        return path

    def copy_in(self, episodes: Sequence[Path]) -> None:
        """Into a folder that has none, under their own numbers."""
        (self.path / "episodes").mkdir(parents=True)
        for path in episodes:
            shutil.copy(path, self.path / "episodes")

    def checkpoints(self) -> list[Path]:
        return _numbered(self.path / "checkpoints")

    def checkpoint_at(self, step: int) -> Path:
        return self.path / "checkpoints" / f"{step:08d}{SUFFIX}"

    def checkpoint(self, step: int | None = None) -> Path:
        """The policy saved at `step`, or the latest."""
        saved = {int(path.stem): path for path in self.checkpoints()}
        if not saved:
            raise InputError(f"{self.path}: no checkpoint yet; train first")
        if step is not None and step not in saved:
            raise InputError(f"{self.path}: {unknown('checkpoint', step, map(str, saved))}")
        return saved[max(saved) if step is None else step]

    @contextmanager
    def locked(self, writer: str) -> Iterator[None]:
        """Be the folder's only `writer`. The lock dies with its process."""
        try:
            held = FileLock(self.path / f".{writer}.lock").acquire(timeout=0)
        except Timeout:
            raise InputError(f"{self.path}: another rohil is using this run; stop it first") from None
        with held:
            yield


def _numbered(folder: Path) -> list[Path]:
    return sorted(path for path in folder.glob(f"*{SUFFIX}") if path.stem.isdecimal())
