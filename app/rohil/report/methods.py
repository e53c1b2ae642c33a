"""Telling methods apart by what their runs store. Two runs of a task share a label if they differ only in seed."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

from rohil.report.stored import FinetuneRecord, StoredRun
from rohil_policies.finetune.settings import FINETUNINGS, Finetuning

Item = TypeVar("Item")
Key = TypeVar("Key", bound=Hashable)
Settings = Mapping[str, object]

RECIPE_NAMES = {
    "bc": "BC",
    "act": "ACT",
    "hg-dagger": "HG-DAgger",
    "ibrl": "IBRL",
    "hil-serl": "HIL-SERL, recipe hil-serl",
    "default": "HIL-SERL",
}
"""In the order of the tables."""
SETTING_NAMES = {"irr": "IRR", "retention": "α"}


@dataclass(frozen=True)
class Method:
    label: str
    settings: Settings
    """All that went into the policy, but for seeds."""


def methods_of(runs: Sequence[StoredRun]) -> dict[StoredRun, Method]:
    """In the order of the tables.

    Each task has its own lengths and settings of training, and a method's row spans the tasks. So a label gives those
    only where they tell runs of one task apart.
    """
    with_lights = len({run.finetuning.relighting.lights for run in runs if run.finetuning}) > 1
    settings, methods = _numbered({run: _settings(run) for run in runs}), {}
    for (_, name), peers in grouped(runs, lambda run: (run.run.task.name, method_name(run, with_lights))).items():
        keys = differing([settings[run] for run in peers])
        for run in peers:
            methods[run] = Method(", ".join([name, *phrases(settings[run], keys)]), settings[run])
    return dict(sorted(methods.items(), key=lambda item: (_rank(item[0]), item[1].label)))


def method_name(run: StoredRun, with_lights: bool = False) -> str:
    """What does not depend on the task."""
    recipe, record = run.run.settings.recipe, run.finetuning
    if not record:
        return RECIPE_NAMES.get(recipe, recipe) + ("" if run.run.task.cameras else ", blind")
    relighting = record.relighting
    qualifiers = {
        f"relit by {relighting.relighter}": relighting.relighter not in ("embedded", "jitter", "folder"),
        f"frames of {record.relit}": relighting.relighter == "folder",
        "no depth": relighting.relighter == "embedded" and not relighting.depth,
        "own HDRIs": bool(relighting.hdris),
        f"{relighting.lights} lights": with_lights,
        f"taught with {recipe}": recipe != "default",
        "then taught further": bool(run.checkpoint),
    }
    name = "Colour jitter" if relighting.relighter == "jitter" else "RoHIL"
    return ", ".join([name, *_departures(record), *(text for text, holds in qualifiers.items() if holds)])


def grouped(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)


def differing(settings: Sequence[Settings]) -> list[str]:
    keys = dict.fromkeys(key for each in settings for key in each)
    return [key for key in keys if any(each.get(key) != settings[0].get(key) for each in settings)]


def phrases(settings: Settings, keys: Iterable[str]) -> list[str]:
    return [f"{setting_name(key)} {setting_text(settings.get(key))}" for key in keys]


def setting_name(key: str) -> str:
    return SETTING_NAMES.get(key, key.replace("_", " "))


def setting_text(value: object) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    return "none" if value is None else str(value).removesuffix(".0")


def _rank(run: StoredRun) -> tuple[bool, int]:
    """The baselines first, and RoHIL last."""
    if run.finetuning:
        return True, run.finetuning.relighting.relighter != "jitter"
    recipe = run.run.settings.recipe
    return False, list(RECIPE_NAMES).index(recipe) if recipe in RECIPE_NAMES else len(RECIPE_NAMES)


def _finetuning(record: FinetuneRecord) -> dict[str, object]:
    """A setting that is newer than the run takes its default."""
    return Finetuning().model_dump() | record.settings


def _departures(record: FinetuneRecord) -> list[str]:
    """The nearest built-in recipe, and how the settings depart from it."""
    own = _finetuning(record)
    changed = {name: differing([own, recipe.model_dump()]) for name, recipe in FINETUNINGS.items()}
    nearest = min(changed, key=lambda name: len(changed[name]))
    return [f"recipe {nearest}"] * (nearest != "default") + phrases(own, changed[nearest])


def _settings(stored: StoredRun) -> dict[str, object]:
    run, record, settings = stored.run, stored.finetuning, dict[str, object]()
    if record:
        relighting = record.relighting
        settings |= _finetuning(record) | relighting.model_dump(exclude={"hdris"})
        settings["relighter"] = record.relit if relighting.relighter == "folder" else relighting.relighter
        settings |= {"HDRIs": [path.name for path in relighting.hdris] or None, "source_step": record.checkpoint}
    training = run.settings.training
    settings |= {"step": stored.checkpoint, "inherited_steps": training.inherited_steps}
    settings |= {"taught_on": run.settings.robot, "bench": run.bench.model_dump()}
    # Each hardened run has a classifier of its own, and `step` says how long training really went on.
    task = run.task.model_dump(exclude={"steps": True, "reward": {"classifier"}})
    recipe = training.recipe.model_dump()
    return settings | {f"task {key}": task[key] for key in task} | {f"training {key}": recipe[key] for key in recipe}


def _numbered(settings: dict[StoredRun, dict[str, object]]) -> dict[StoredRun, Settings]:
    """A value too long for a label, such as a whole bench, gives way to its number among the task's."""
    seen: dict[tuple[str, str], list[object]] = defaultdict(list)

    def short(task: str, key: str, value: object) -> object:
        if not isinstance(value, dict | list):
            return value
        if value not in seen[task, key]:
            seen[task, key].append(value)
        return f"no. {seen[task, key].index(value) + 1}"

    return {run: {key: short(run.run.task.name, key, own[key]) for key in own} for run, own in settings.items()}
