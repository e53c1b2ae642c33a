"""Does it survive other lights? Example: python benchmarks/harden.py baselines usb_insertion ram_insertion

Every policy of a task has one seed, and so the same demonstrations, and meets the same starts.
"""

import json
from pathlib import Path

import typer
from harness import RUNS, report, rohil

HEADLINE_SHIFT, EPISODES = 0.6, 100
BASELINES = ("default", "ibrl", "hg-dagger", "act", "bc")
SHORT_UPDATES = 1000
NO_ANCHORS = {"feature_anchor": 0, "action_anchor": 0}
TWO_BY_TWO = {"both": {}, "irr": NO_ANCHORS, "anchors": {"irr": False}, "neither": {"irr": False, **NO_ANCHORS}}
ONE_SEED = {
    "feature-anchor": {"action_anchor": 0},
    "action-anchor": {"feature_anchor": 0},
    "kl": {"action_distance": "kl"},
    "relit-anchor": {"anchor_sees": "relit"},
    **{f"alpha{round(100 * alpha)}": {"retention": alpha} for alpha in (0, 0.25, 0.5, 1)},
}
app = typer.Typer()


def seed_of(run: Path) -> int:
    """Wiping was tuned on seed 1."""
    return 2 if run.name.startswith("table_wiping") else 1


def taught(task: str, recipe: str = "default", *, blind: bool = False) -> Path:
    run = RUNS / f"{task}-{'blind' if blind else recipe}"
    if not (done := run.with_suffix(".json")).exists():
        options = ["--task", task, "--recipe", recipe, "--seed", seed_of(run), *["--blind"] * blind]
        done.write_text(json.dumps(rohil("train", "--run", run, *options)))
    return run


def hardened(task: str, name: str = "hardened", *options: object, relit: str = "embedded") -> Path:
    source, run = taught(task), RUNS / f"{task}-{name}"
    if not run.exists():
        relighter = {"jitter": ["--relighter", "jitter"], "flat": ["--no-depth"]}.get(relit, [])
        report(f"{source.name}/{relit}", **rohil("relight", source, "--name", relit, *relighter))
        report(run.name, **rohil("finetune", source, "--out", run, "--relit", relit, *options))
    return run


def measure(run: Path, shift: float = HEADLINE_SHIFT, episodes: int = EPISODES) -> None:
    """Under the ten test lights, or at shift 0 under the source light."""

    def stored() -> dict | None:
        reports = (json.loads(path.read_text()) for path in run.glob("reports/*-step*.json"))
        wanted = {"lighting": "test" if shift else None, "shift": shift, "episodes": episodes, "seed": seed_of(run)}
        return next((each for each in reports if wanted.items() <= each.items()), None)

    if not stored():
        lit = ["--lighting", "test", "--shift", shift] if shift else []
        rohil("eval", run, "--seed", seed_of(run), "--episodes", episodes, *lit)
    figures = {key: stored()[key] for key in ("success_rate", "success_interval", "episodes", "mean_seconds")}
    report(run.name, shift=shift, **figures)


@app.command()
def teach(tasks: list[str]) -> None:
    for task in tasks:
        measure(taught(task), shift=0)


@app.command()
def blind(tasks: list[str]) -> None:
    for task in tasks:
        measure(taught(task, blind=True), shift=0, episodes=50)


@app.command()
def baselines(tasks: list[str], recipe: list[str] = BASELINES, episodes: int = EPISODES) -> None:
    for each in recipe:
        for task in tasks:
            measure(taught(task, each), episodes=episodes)


@app.command()
def ours(tasks: list[str], shift: list[float] = (HEADLINE_SHIFT, 0, 1)) -> None:
    for each in shift:
        for task in tasks:
            measure(hardened(task), each)


@app.command()
def jitter(tasks: list[str]) -> None:
    for task in tasks:
        measure(hardened(task, "jitter", relit="jitter"))


@app.command()
def no_depth(task: str) -> None:
    measure(hardened(task, "no-depth", relit="flat"))


@app.command()
def ablations(task: str) -> None:
    """Short fine-tunes with the paper's method, and one thing changed."""
    for seed, variants in ((1, TWO_BY_TWO), (2, TWO_BY_TWO), (3, TWO_BY_TWO), (1, ONE_SEED)):
        for name, settings in variants.items():
            (recipe := RUNS / f"{name}.yaml").write_text(json.dumps(settings | {"updates": SHORT_UPDATES}))
            measure(hardened(task, f"{name}-{seed}", "--recipe", recipe, "--seed", seed))


RUNS.mkdir(parents=True, exist_ok=True)
app()
