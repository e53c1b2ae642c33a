"""What a generated reward can name. All of it is of the true state, and none of it is the test of success."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from rohil_workcell.assembly.facts import Facts
from rohil_workcell.assembly.jobs import Job


class Observation(NamedTuple):
    meaning: str
    read: Callable[[Facts], np.ndarray]


def _up(places: np.ndarray, metres: float) -> np.ndarray:
    return places + np.array([0, 0, metres])


_HAND = {
    "finger": Observation("position of the point between the fingertips", lambda f: f.hand.position),
    "finger_yaw": Observation("angle of the wrist, from -pi/2 to pi/2", lambda f: f.hand.yaw),
    "opening": Observation("gap between the fingers, up to 0.08", lambda f: f.hand.opening_m),
    "closing": Observation("whether the gripper was last told to close", lambda f: f.closing),
    "force": Observation("how hard the hand presses on things", lambda f: np.linalg.norm(f.hand.force_n, axis=-1)),
}
_PAIR = {
    "{part}": Observation("position at which to grasp it", lambda f: _up(f.parts.position, f.kit.grasp_m)),
    "{part}_base": Observation("position of its underside", lambda f: f.parts.position),
    "{part}_held": Observation("whether the fingers hold it", lambda f: f.held),
    "{part}_upright": Observation("whether it stands upright", lambda f: f.upright),
    "{part}_seated": Observation("whether it rests at {fixture}_seat", lambda f: f.seated),
    "{part}_let_go": Observation("whether the fingers are clear of it", lambda f: f.let_go),
    "{part}_grasp_angle": Observation("turn that aligns the fingers with it", lambda f: f.grasp_angle),
    "{part}_fit_angle": Observation("turn that aligns it with {fixture}", lambda f: f.fit_angle),
    "{part}_to_turn": Observation("clockwise turn until it is tight; 0 with no thread", lambda f: f.to_turn),
    "{fixture}": Observation("position of its top", lambda f: _up(f.fixtures.position, f.kit.mouth_m)),
    "{fixture}_seat": Observation(
        "position at which {part}_base comes to rest", lambda f: _up(f.fixtures.position, f.kit.mouth_m - f.kit.seat_m)
    ),
}
_ACTION = {
    "move": ("the action's step along x, y and z, each from -1 to 1", slice(0, 3)),
    "turn": ("the action's turn; -1 is clockwise", slice(3, 4)),
    "grip": ("the action for the gripper; below -0.5 closes and above 0.5 opens", slice(4, 5)),
}


def meanings(job: Job) -> dict[str, str]:
    of_pairs = {
        name.format(**names): each.meaning.format(**names) for names in _names(job) for name, each in _PAIR.items()
    }
    return {name: each.meaning for name, each in _HAND.items()} | of_pairs | {n: m for n, (m, _) in _ACTION.items()}


def observe(job: Job, facts: Facts, actions: np.ndarray) -> dict[str, np.ndarray]:
    values = {name: each.read(facts) for name, each in _HAND.items()}
    for name, each in _PAIR.items():
        of_pairs = each.read(facts)
        values |= {name.format(**names): of_pairs[:, pair] for pair, names in enumerate(_names(job))}
    return values | {name: actions[:, numbers] for name, (_, numbers) in _ACTION.items()}


def _names(job: Job) -> list[dict[str, str]]:
    return [{"part": part, "fixture": fixture} for part, fixture in zip(job.part_names, job.fixture_names, strict=True)]
