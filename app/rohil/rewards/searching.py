"""A search for one job's reward, in a folder from which it resumes."""

import hashlib
import json
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Literal, NamedTuple

from filelock import FileLock, Timeout
from pydantic import BaseModel

from rohil.rewards.generated import FUNCTIONS, HEADER, checked_reward
from rohil.rewards.observations import meanings
from rohil.rewards.scenes import components_in, pair_of
from rohil.rewards.trial import train
from rohil.skills.learning import network_for
from rohil_policies.language.client import LanguageModel, Server
from rohil_policies.rewards.candidates import Author, Round, best_of
from rohil_policies.rewards.composer import composer
from rohil_policies.rewards.prompt import model_author
from rohil_policies.rewards.search import Budget, search
from rohil_policies.skills.column import Column
from rohil_policies.skills.space import SkillSpace
from rohil_policies.work import Progress
from rohil_workcell.assembly.jobs import Job
from rohil_workcell.errors import InputError, RohilError
from rohil_workcell.files import read_json, validate, write_atomically

SETTINGS, REWARD, REPLIES = "search.json", "reward.py", "replies"
STEPS_PER_ACTION = 45 * 1024


class NothingRanError(RohilError):
    """The search is over, and no candidate could be trained."""


class Settings(BaseModel, frozen=True):
    """What a search that resumes must share. It may have more rounds, and another address for its model."""

    version: Literal[1] = 1
    text: str
    kit: str
    actions: tuple[str, ...]
    sources: tuple[int, ...]
    model: str | None
    """None for the embedded composer."""
    components: bool
    candidates: int
    steps: int
    seed: int


class Writer(NamedTuple):
    """Who writes the candidates: the embedded composer, unless there is a server or a run to replay."""

    server: Server | None = None
    replay: Path | None = None
    components: bool = True

    @property
    def model(self) -> str | None:
        if not self.replay:
            return self.server.model if self.server else None
        if not (model := _stored(self.replay).model):
            raise InputError(f"{self.replay}: no language model took part in it, so there is nothing to replay")
        return model


@dataclass(frozen=True)
class Search:
    text: str
    job: Job
    writer: Writer
    budget: Budget
    seed: int
    start: Column | None = None
    """What each candidate trains a copy of. Default: a new network."""
    sources: tuple[int, ...] = ()
    """The skills that `start` was made from."""

    def run(self, folder: Path, progress: Progress) -> dict[str, Any]:
        settings, start = self._settings(), self.start or network_for(SkillSpace(), self.job, [], self.seed)
        if folder.is_dir() and not (folder / SETTINGS).exists() and any(folder.glob("[!.]*")):
            raise InputError(f"{folder}: it holds other files; name a new folder")
        folder.mkdir(parents=True, exist_ok=True)
        try:
            with FileLock(folder / ".lock", timeout=0):
                _claim(folder, settings)
                training = partial(train, self.job, start, self.seed)
                rounds = search(folder, self._author(folder), training, self.budget, self.seed, progress)
                return _conclude(folder, self.job, rounds)
        except Timeout:
            raise InputError(f"{folder}: another rohil is searching there") from None

    def folder_under(self, parent: Path) -> Path:
        """The same for the same search, so that asking again resumes."""
        return parent / f"{self.job.name}-{hashlib.sha256(self._settings().model_dump_json().encode()).hexdigest()[:8]}"

    def _settings(self) -> Settings:
        return Settings(
            text=self.text,
            kit=self.job.kit.name,
            actions=self.job.actions,
            sources=self.sources,
            model=self.writer.model,
            components=self.writer.components,
            candidates=self.budget.candidates,
            steps=self.budget.steps,
            seed=self.seed,
        )

    def _author(self, folder: Path) -> Author:
        job, writer, components = self.job, self.writer, components_in(self.job)
        if not writer.model:
            return composer(components, pair_of(job.kit), keyed=bool(job.kit.fit_sides))
        model = LanguageModel(folder / REPLIES, writer.server, writer.replay and writer.replay / REPLIES)
        given = components if writer.components else []
        return model_author(model, self.text, meanings(job), FUNCTIONS, given, partial(checked_reward, job=job))


def steps_from_nothing(job: Job) -> int:
    return STEPS_PER_ACTION * (len(job.actions) + job.actions.count("screw"))


def _stored(folder: Path) -> Settings:
    return validate(Settings, read_json(folder / SETTINGS), folder / SETTINGS)


def _claim(folder: Path, settings: Settings) -> None:
    if not (folder / SETTINGS).exists():
        write_atomically(folder / SETTINGS, settings.model_dump_json(indent=2).encode())
    for name, stored in _stored(folder):
        if stored != getattr(settings, name):
            raise InputError(
                f"{folder}: its search has {name} {json.dumps(stored)}; ask the same, or name a new folder"
            )


def _conclude(folder: Path, job: Job, rounds: list[Round]) -> dict[str, Any]:
    if not ((best := best_of(rounds)) and best.measured):
        refusal = rounds[-1].candidates[-1].refusals[-1][:200]
        raise NothingRanError(
            f"the model wrote no function that runs; the last was refused at {refusal}. "
            f"Try a larger model, or leave the server out; to ask this one again, delete {folder}"
        )
    path, copy = folder / REWARD, folder / f".{REWARD}"
    written = (HEADER + best.source).encode()
    edited = path.exists() and path.read_bytes() not in (written, copy.exists() and copy.read_bytes())
    if not edited:
        for each in (path, copy):
            write_atomically(each, written)
    return {
        "components": [component.as_json() for component in components_in(job)],
        "reward": str(path),
        "kept_your_edits": edited,
        "success_rate": None if edited else best.measured.success_rate,
        "steps": sum(each.measured.steps for done in rounds for each in done.candidates if each.measured),
        "rounds": list(map(_figures, rounds)),
    }


def _figures(done: Round) -> dict[str, float]:
    successes = (each.measured.success_rate for each in done.candidates if each.measured)
    return {"executability": round(done.executability, 3), "success_rate": max(successes, default=0)}
