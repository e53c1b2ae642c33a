"""Where each thing lies in a run folder."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from rohil_policies.data import review
from rohil_policies.data.episode import Episode
from rohil_policies.data.review import Review
from rohil_workcell.errors import InputError
from rohil_workcell.files import remove_partials, reserved, unknown

SUFFIX = ".safetensors"


@dataclass
class Tally:
    demonstrations: int = 0
    steps: int = 0
    intervention_steps: int = 0

    def count(self, episode: Episode, excluded: bool = False) -> None:
        """An excluded demonstration is to be made up for. Excluded practice has still used its steps."""
        if episode.demonstration:
            self.demonstrations += not excluded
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
        """All but those that a review excludes."""
        return _kept({path: Review.of(path) for path in self.recorded()})

    def review(self, path: Path, review: Review) -> None:
        """Refuses what its readers would."""
        _labels(path).reviewed(review, f"episode {int(path.stem)}")
        if review.excluded:
            _kept({each: review if each == path else Review.of(each) for each in self.recorded()})
        review.write(path)

    def recorded(self) -> list[Path]:
        return _numbered(self.path / "episodes")

    def reviews(self) -> dict[str, bytes]:
        """To tell whether any has changed."""
        return {path.name: path.read_bytes() for path in self.path.glob(f"episodes/[0-9]*{review.SUFFIX}")}

    def tally(self, inherited_steps: int = 0, episodes: Sequence[Path] = ()) -> Tally:
        """Reads every episode's labels, so a damaged one is named here."""
        tally = Tally(steps=-inherited_steps)
        for path in episodes or self.recorded():
            tally.count(Episode.read(path, observations=False, record=False), Review.of(path).excluded)
        return tally

    def add(self, episode: Episode) -> Path:
        path = self._next_episode()
        try:
            Review.file(path).unlink(missing_ok=True)  # Of a deleted episode that had this number.
            episode.write(path)
        except KeyboardInterrupt:  # Ctrl-C, or another node's death, must not cost an episode that has ended.
            episode.write(path)
            raise
        self._last_episode = int(path.stem)
        return path

    def room_for_episode(self, size: int) -> AbstractContextManager[None]:
        """Play and `add` an episode within this: a full disk then stops it before it begins, or not at all."""
        return reserved(self._next_episode(), size)

    def _next_episode(self) -> Path:
        if self._last_episode is None:
            self._last_episode = max((int(path.stem) for path in self.recorded()), default=-1)
        return self.path / "episodes" / f"{self._last_episode + 1:06d}{SUFFIX}"

    def remove_partials(self) -> None:
        """Only with the actor's and the learner's locks."""
        for folder in (self.path, self.path / "episodes", self.path / "checkpoints", *self.cache.glob("*/")):
            remove_partials(folder)

    def copy_in(self, episodes: Sequence[Path]) -> None:
        """Into a folder that has none, under their own numbers and with their reviews."""
        (self.path / "episodes").mkdir(parents=True)
        for path in (*episodes, *filter(Path.exists, map(Review.file, episodes))):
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


def _kept(reviews: dict[Path, Review]) -> list[Path]:
    kept = [path for path, review in reviews.items() if not review.excluded]
    excluded = [path for path, review in reviews.items() if review.excluded]
    if excluded and not _first_demonstration(kept) and (last := _first_demonstration(excluded[::-1])):
        raise InputError(f"{Review.file(last)}: the last demonstration cannot be excluded, as learning needs one")
    return kept


def _first_demonstration(episodes: list[Path]) -> Path | None:
    return next((path for path in episodes if _labels(path).demonstration), None)


def _labels(path: Path) -> Episode:
    return Episode.read_as_recorded(path, observations=False, record=False)


def _numbered(folder: Path) -> list[Path]:
    return sorted(path for path in folder.glob(f"*{SUFFIX}") if path.stem.isdecimal())
