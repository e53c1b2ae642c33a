"""The simulation in real time, over ROS. Example: python benchmarks/real_time.py unkind 1"""

from pathlib import Path

import numpy as np
import typer
from harness import BENCHES, RUNS, percentiles_ms, report, rohil

from rohil.runs import Run
from rohil_policies.data.episode import Episode

app = typer.Typer()


@app.command()
def unkind(seed: int, episodes: int = 100) -> None:
    """Teach on a bench with a real one's troubles. The graph evaluates in real time; then more trials, stepped."""
    run, bench = RUNS / f"unkind-{seed}", BENCHES / "unkind.yaml"
    training = rohil("hil", f"run:={run}", f"bench:={bench}", f"seed:={seed}", "realtime:=true")
    evaluation = rohil("eval", run, "--seed", seed + 1, "--episodes", episodes)
    report("unkind", seed=seed, training=training, evaluation=evaluation, timing=period_errors(run))


@app.command()
def loaded(seed: int, steps: int = 1200) -> None:
    """The actor's timing beside a learner that never catches up, as the published recipe on a CPU does not."""
    words = f"run:={RUNS / f'loaded-{seed}'}", "recipe:=hil-serl", f"seed:={seed}"
    rohil("hil", *words, "mode:=record")
    training = rohil("hil", *words, f"steps:={steps}", "episodes:=1", "realtime:=true")
    report("loaded", seed=seed, training=training, timing=period_errors(Path(training["run"])))


def period_errors(path: Path) -> dict[str, float]:
    run = Run.open(path)
    episodes = [Episode.read(path, observations=False) for path in run.folder.episodes()]
    periods = np.concatenate([np.diff(episode.record["clock"]) for episode in episodes if not episode.demonstration])
    errors = abs(periods - run.task.period_s)
    return {"periods": len(errors), "within_10_ms": float((errors <= 0.01).mean()), **percentiles_ms(errors)}


app()
