"""Does it survive other lights? Example: python benchmarks/harden.py baselines usb_insertion ram_insertion

Every policy of a task has seed 1, and so the same demonstrations, and meets the same starts.
"""

import json
from pathlib import Path

import typer
from harness import RUNS, report, rohil

SEED, HEADLINE_SHIFT, EPISODES = 1, 0.6, 100
app = typer.Typer()


def taught(task: str, recipe: str = "default", *, blind: bool = False) -> Path:
    run = RUNS / f"{task}-{'blind' if blind else recipe}"
    if not (done := run.with_suffix(".json")).exists():
        options = ["--task", task, "--recipe", recipe, "--seed", SEED, *["--blind"] * blind]
        done.write_text(json.dumps(rohil("train", "--run", run, *options)))
    return run


def measure(run: Path, shift: float = HEADLINE_SHIFT, episodes: int = EPISODES) -> None:
    """Under the ten test lights, or at shift 0 under the source light."""

    def stored() -> dict | None:
        reports = (json.loads(path.read_text()) for path in run.glob("reports/*-step*.json"))
        return next((r for r in reports if (r["shift"], r["episodes"], r["seed"]) == (shift, episodes, SEED)), None)

    if not stored():
        lit = ["--lighting", "test", "--shift", shift] if shift else []
        rohil("eval", run, "--seed", SEED, "--episodes", episodes, *lit)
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
def baselines(tasks: list[str]) -> None:
    for recipe in ("default", "ibrl", "hg-dagger", "act", "bc"):
        for task in tasks:
            measure(taught(task, recipe))


RUNS.mkdir(parents=True, exist_ok=True)
app()
