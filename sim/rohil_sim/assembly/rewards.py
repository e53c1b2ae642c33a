"""The written reward of every job. It measures progress, and a step earns what it adds."""

import numpy as np

from rohil_workcell.assembly.facts import FULL_TURN, LIFTED_M, Facts, sideways
from rohil_workcell.assembly.jobs import Job

HOLDING, SEATED, TURN = 2.0, 4.5, 14.0
"""The progress at which a stage begins, and what one turn of a nut adds."""
FIT = 3.0
"""For turning a part that fits only some ways round."""
TOO_LOW = 3.0
"""How many times its length a missing height counts, so that the hand rises before it travels."""
TWIST_COST = 0.03
"""Keeps the wrist from drifting where its angle does not matter."""
GRIP_HINT = 0.08
WRIST_RAD = 1.3
"""Where a stroke of the wrist should end, either way."""


def written_reward(job: Job, before: Facts, actions: np.ndarray, after: Facts) -> np.ndarray:
    """The gripper changes state too rarely to be learned from progress alone, so leaning the right way earns too."""
    goals, benches = [run[-1] for run in job.runs], np.arange(len(actions))
    finished = np.column_stack([before.done(goal)[:, pair] for pair, goal in enumerate(goals)])
    pair = np.minimum(finished.cumprod(axis=1).sum(axis=1), job.pairs - 1)
    terms = {goal: _earned(before, actions, after, goal) for goal in set(goals)}
    return np.choose(pair, [terms[goal][benches, index] for index, goal in enumerate(goals)])


def _earned(before: Facts, actions: np.ndarray, after: Facts, goal: str) -> np.ndarray:
    earned = _progress(after, goal) - _progress(before, goal) + _grip_hint(before, goal, actions[:, 4:])
    earned -= TWIST_COST * actions[:, 3:4] ** 2 * ~(before.seated & (goal == "screw"))
    if goal == "screw":  # Neither winding back with the nut in hand nor knocking it round is progress.
        turned, unwound = before.to_turn - after.to_turn, np.maximum(after.hand.yaw - before.hand.yaw, 0)[:, None]
        unwound = unwound * (before.held & before.seated & (-turned < unwound / 2))
        knocked = np.maximum(turned, 0) * ~(before.held | after.held)
        earned -= TURN * (unwound + knocked) / FULL_TURN
    return earned


def _grip_hint(facts: Facts, goal: str, grip: np.ndarray) -> np.ndarray:
    to_close = facts.distance < np.where(facts.closing, 0.025, 0.012)
    if goal == "screw":
        yaw = facts.hand.yaw[:, None]
        stroke_left = np.where(facts.closing, yaw > -WRIST_RAD, (yaw > WRIST_RAD) | (yaw > facts.to_turn - WRIST_RAD))
        to_close &= ~facts.seated | (stroke_left & (facts.to_turn > 0))
    elif goal == "insert" or facts.kit.turns:
        to_close &= ~facts.seated
    # Centred on zero: a cost teaches the policy to shun the place, and a bonus to linger there.
    return GRIP_HINT * ((to_close != facts.closing) & (facts.distance < 0.025)) * np.where(to_close, -grip, grip)


def _progress(facts: Facts, goal: str) -> np.ndarray:
    fitting = (
        FIT * (1 - abs(facts.fit_angle) * facts.kit.fit_sides / np.pi) * bool(facts.kit.fit_sides) * (goal != "pick")
    )
    holding = HOLDING + 2 * _carrying(facts, goal) + fitting
    progress = np.where(facts.held & facts.upright, holding, _reaching(facts))
    if goal == "pick" or (goal == "place" and not facts.kit.turns):
        return progress
    releasing = ~facts.closing | facts.let_go
    if goal == "screw":
        finished = TURN * facts.kit.turns + TURN / 4 + 1 + releasing
        seated = np.where(facts.to_turn > 0, _screwing(facts), finished)
    else:
        seated = releasing + _nearness(facts.distance)
    return np.where(facts.seated, SEATED + fitting + seated + facts.done(goal), progress)


def _reaching(facts: Facts) -> np.ndarray:
    near = _nearness(_way(facts.to_part, clear_m=0.05, free_m=0.015)) * _alignment(facts.grasp_angle)
    return near + facts.closing * (np.exp(-((facts.distance / 0.015) ** 2)) - 0.3)


def _carrying(facts: Facts, goal: str) -> np.ndarray:
    if goal == "pick":
        return (facts.height / LIFTED_M).clip(0, 1)
    sunk_m = -0.007 if goal == "place" and not facts.kit.turns else facts.kit.seat_m
    to_goal = facts.to_mouth - np.array([0, 0, sunk_m])
    return _nearness(_way(to_goal, clear_m=sunk_m + 0.012, free_m=0.003))


def _screwing(facts: Facts) -> np.ndarray:
    """Winding the open hand back is worth half as much as turning the nut, so both strokes add."""
    turned, room = facts.kit.turns * FULL_TURN - facts.to_turn, facts.hand.yaw[:, None] + np.pi / 2
    return TURN * (turned + np.minimum(room, facts.to_turn) / 2) / FULL_TURN + _nearness(facts.distance)


def _way(offset: np.ndarray, clear_m: float, free_m: float) -> np.ndarray:
    """The length of a path that stays `clear_m` above the goal until it is nearly over it."""
    beside, above = sideways(offset), -offset[..., 2]
    over = (3 * (beside - free_m)).clip(0, clear_m)
    return beside + above + (1 + TOO_LOW) * np.maximum(over - above, 0)


def _nearness(distance_m: np.ndarray) -> np.ndarray:
    return 1 - 0.6 * np.tanh(distance_m / 0.2) - 0.4 * np.tanh(distance_m / 0.03)


def _alignment(angle: np.ndarray) -> np.ndarray:
    return 1 - 0.5 * np.tanh(abs(angle) / 0.5)
