"""The embedded author of rewards. It is no language model: it fills in a template, and tunes its numbers."""

import re
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

import numpy as np
from jinja2 import Environment, StrictUndefined

from rohil_policies.language.authoring import Draft
from rohil_policies.rewards.candidates import Author, Candidate
from rohil_policies.rewards.components import Component, Pair

_GUIDING = {"STEER": 0.1, "STRIDE_M": 0.015, "HOLD": 0.1, "GRIP_HINT": 0.15, "FINE_M": 0.03, "NEXT": 3.0}
SETTINGS = {
    "pick": {"REACH": 1.0, "GRASP": 1.0, "LIFT": 4.0, **_GUIDING},
    "place": {"CARRY": 2.0, "FIT": 3.0, "SEAT": 1.0, "RELEASE": 3.0, **_GUIDING},
    "insert": {"CARRY": 2.0, "FIT": 3.0, "SEAT": 1.0, "RELEASE": 3.0, **_GUIDING},
    "screw": {"TURN": 14.0, "STAY": 2.0, "REGRASP": 0.5, "TURN_HINT": 0.15, "GRIP_HINT": 0.15, "RELEASE": 3.0},
}
"""Where the search starts, by the action that each number bears on."""
START = {name: value for settings in SETTINGS.values() for name, value in settings.items()}
DONE = 0.9
SPREAD, WEAK_SPREAD, WEAK_GAIN = 0.2, 0.5, 1.4
"""Of each number's logarithm. Those of the first component that is not done change more, and its weights grow."""
_TEMPLATE = Environment(undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True).from_string(
    Path(__file__).with_name("staged.py.jinja").read_text()
)


def composer(components: Sequence[Component], pair: Pair, keyed: bool) -> Author:
    """A `keyed` part fits only some ways round."""

    def author(best: Candidate | None, place: int, seed: int) -> Draft:
        settings = START | _settings_of(best.source) if best else START
        if best or place:
            settings = _changed(settings, _weakest(components, best), np.random.default_rng(seed))
        return Draft(_compose(components, pair, keyed, settings))

    return author


def _compose(components: Sequence[Component], pair: Pair, keyed: bool, settings: dict[str, float]) -> str:
    parts = []
    for part, own in groupby(components, lambda component: component.part):
        *_, last = own
        seats = last.action == pair.join or (last.action, pair.join) == ("place", "screw")
        parts.append({"name": part, "fixture": last.target, "goal": last.action, "seats": seats})
    body = _TEMPLATE.render(parts=parts, keyed=keyed)
    used = [f"{name} = {value:.3g}" for name, value in settings.items() if re.search(rf"\b{name}\b", body)]
    return "\n".join([*(f"# {component}" for component in components), *used, body, ""])


def _settings_of(source: str) -> dict[str, float]:
    return {name: float(value) for name, value in re.findall(r"^([A-Z_]+) = (\S+)$", source, re.MULTILINE)}


def _weakest(components: Sequence[Component], best: Candidate | None) -> str | None:
    reached = best.measured.reached if best and best.measured else {}
    return next((each.action for each in components if reached.get(str(each), 1) < DONE), None)


def _changed(settings: dict[str, float], weakest: str | None, rng: np.random.Generator) -> dict[str, float]:
    weak = SETTINGS.get(weakest or "", {})
    gains = {name: WEAK_GAIN for name in weak if not name.endswith("_M")}
    spreads = {name: WEAK_SPREAD if name in weak or not weak else SPREAD for name in settings}
    return {name: value * gains.get(name, 1) * rng.lognormal(0, spreads[name]) for name, value in settings.items()}
