"""The written reward of every job. It measures progress, and a step earns what it adds."""

import numpy as np

from rohil_workcell.assembly.facts import FULL_TURN, GRASP_REACH_M, LIFTED_M, Facts, sideways
from rohil_workcell.assembly.jobs import Job

HOLDING, SEATED, TURN = 2.0, 4.5, 14.0
"""The progress at which a stage begins, and what one turn of a nut adds."""
FIT = 3.0
"""For turning a part that fits only some ways round."""
TOO_LOW = 3.0
"""How many times its length a missing height counts, so that the hand rises before it travels."""
TWIST_COST = 0.03
"""Keeps the wrist from drifting where its angle does not matter."""
GRIP_HINT, TURN_HINT = 0.08, 0.15
REGRASP = 0.5
"""For closing where a stroke begins, and for opening where it ends."""
SHOVE_COST = 0.004
"""For each newton with which the hand leans on the bolt as it turns the nut."""
WRIST_RAD = 1.3
"""Where a stroke of the wrist should end, either way."""
SLIP_RAD = 0.5
"""How much longer than needed the last stroke should be, since the nut slips in the grasp."""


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
    return earned + _turning(before, actions, after) if goal == "screw" else earned


def _turning(before: Facts, actions: np.ndarray, after: Facts) -> np.ndarray:
    """Neither winding back with the nut in hand nor knocking it round is progress."""
    on_thread = before.held & before.seated
    turned, unwound = before.to_turn - after.to_turn, np.maximum(after.hand.yaw - before.hand.yaw, 0)[:, None]
    unwound = unwound * (on_thread & (-turned < unwound / 2))
    knocked = np.maximum(turned, 0) * ~(before.held | after.held)
    # Aimless turning loses more than it gains, so without a hint the policy learns never to grasp.
    hint = -TURN_HINT * actions[:, 3:4] * (before.hand.yaw[:, None] > -WRIST_RAD) * (before.to_turn > 0)
    shove = SHOVE_COST * np.linalg.norm(after.hand.force_n, axis=1, keepdims=True)
    return on_thread * (hint - shove) - TURN * (unwound / 2 + knocked) / FULL_TURN


def _wants_closed(facts: Facts, goal: str) -> np.ndarray:
    to_close = facts.distance < np.where(facts.closing, 0.025, 0.012)
    if goal == "screw":
        yaw, enough = facts.hand.yaw[:, None], facts.to_turn + SLIP_RAD - WRIST_RAD
        stroke_left = np.where(facts.closing, yaw > -WRIST_RAD, yaw > np.minimum(WRIST_RAD, enough))
        to_close &= ~facts.seated | (stroke_left & (facts.to_turn > 0))
    elif goal == "insert" or facts.kit.turns:
        to_close &= ~facts.seated
    return to_close


def _grip_hint(facts: Facts, goal: str, grip: np.ndarray) -> np.ndarray:
    to_close, in_reach = _wants_closed(facts, goal), facts.distance < 0.025
    # Centred on zero: a cost teaches the policy to shun the place, and a bonus to linger there.
    return GRIP_HINT * ((to_close != facts.closing) & in_reach) * np.where(to_close, -grip, grip)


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
        finished = TURN * facts.kit.turns + TURN / 4 + 1 + 2 * releasing
        seated = np.where(facts.to_turn > 0, _screwing(facts), finished)
        # Were all of that lost when the nut is lifted a little, grasping would seem too great a risk.
        off_seat_m = sideways(facts.to_mouth) + abs(facts.kit.seat_m - facts.depth)
        progress = progress + np.exp(-off_seat_m / 0.02) * seated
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
    stroke = np.minimum(room, facts.to_turn + SLIP_RAD)
    worth_holding = 2 * stroke / np.minimum(facts.to_turn + SLIP_RAD, np.pi) - 1
    grasping = REGRASP * worth_holding * (facts.closing & (facts.distance < GRASP_REACH_M))
    return TURN * (turned + stroke / 2) / FULL_TURN + 2 * _nearness(facts.distance) + grasping


def _way(offset: np.ndarray, clear_m: float, free_m: float) -> np.ndarray:
    """The length of a path that stays `clear_m` above the goal until it is nearly over it."""
    beside, above = sideways(offset), -offset[..., 2]
    over = (3 * (beside - free_m)).clip(0, clear_m)
    return beside + above + (1 + TOO_LOW) * np.maximum(over - above, 0)


def _nearness(distance_m: np.ndarray) -> np.ndarray:
    return 1 - 0.6 * np.tanh(distance_m / 0.2) - 0.4 * np.tanh(distance_m / 0.03)


def _alignment(angle: np.ndarray) -> np.ndarray:
    return 1 - 0.5 * np.tanh(abs(angle) / 0.5)
