"""What a search for a reward keeps: each function that was tried, and how training with it went."""

from collections.abc import Callable
from statistics import fmean
from typing import Literal

from pydantic import BaseModel

from rohil_policies.language.authoring import Draft
from rohil_policies.skills.trials import RELIABLE


class Measured(BaseModel, frozen=True):
    """By the scene's own predicates, on the same starts for every candidate."""

    steps: int
    """Of training."""
    success_rate: float
    reached: dict[str, float]
    """How much of each component an episode gets done."""
    terms: dict[str, float]
    """What each term of the reward adds up to in an episode."""
    episode_steps: float

    @property
    def reliable(self) -> bool:
        return self.success_rate >= RELIABLE

    @property
    def score(self) -> tuple[float, float]:
        return round(self.success_rate + fmean(self.reached.values()), 6), -self.episode_steps


class Candidate(BaseModel, frozen=True):
    source: str
    refusals: tuple[str, ...] = ()
    measured: Measured | None = None
    """None if it never passed, or failed in training."""


class Round(BaseModel, frozen=True):
    version: Literal[1] = 1
    candidates: list[Candidate]

    @property
    def executability(self) -> float:
        """The share of all that was written, second tries included, that ran."""
        ran = sum(each.measured is not None for each in self.candidates)
        return ran / (ran + sum(len(each.refusals) for each in self.candidates))


Author = Callable[[Candidate | None, int, int], Draft]
"""Is given the best so far, the candidate's place in its round, and a seed."""


def best_of(rounds: list[Round]) -> Candidate | None:
    """A reliable one, if any. Otherwise scores are compared only among those that trained for longest."""
    ran = [(each.measured, each) for done in rounds for each in done.candidates if each.measured]
    return max(ran, key=lambda pair: (pair[0].reliable, pair[0].steps, pair[0].score))[1] if ran else None
