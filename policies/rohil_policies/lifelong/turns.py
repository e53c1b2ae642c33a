"""One task's turn, and the evaluations within it."""

from collections.abc import Callable, Iterator
from statistics import fmean

from rohil_policies.lifelong.playing import Arena, scores, unroll
from rohil_policies.lifelong.sequential import Sequential, Weights


def take_turn(
    learner: Sequential, arena: Arena, batches: int, weights: Weights, seed: int, on_batch: Callable[[int], None]
) -> Iterator[int]:
    """Pauses for each evaluation, with the batches done so far."""
    settings = learner.settings
    pauses = {-(-batches * part // settings.evaluations) for part in range(1, settings.evaluations + 1)}
    learner.begin(arena.task, weights, seed)
    observations = arena.reset(seed)
    for done in range(batches):
        new = unroll(arena, learner.explorer(observations, done / batches), observations, settings)
        learner.learn(new, done / batches)
        observations = new.observations[:, -1]
        on_batch(done + 1)
        if done + 1 == batches:
            learner.finish()
        if done + 1 in pauses:
            yield done + 1


def evaluate(learner: Sequential, arena: Arena, seed: int, by_success: bool) -> float:
    """One seed gives the same starts every time, so a change of score is a change of policy."""
    episodes = learner.settings.episodes
    return fmean(scores(arena, lambda starts: learner.player(starts, arena.task), episodes, seed, by_success))
