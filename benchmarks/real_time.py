"""The unkind simulation in real time over ROS, and how well the actor keeps time beside the learner.

Example: python benchmarks/real_time.py 1
"""

import numpy as np
import typer
from harness import BENCHES, RUNS, percentiles_ms, report, rohil

from rohil.runs import Run
from rohil_policies.data.episode import Episode


def main(seed: int, steps: int = 3000, episodes: int = 100) -> None:
    run, bench = RUNS / f"unkind-{seed}", BENCHES / "unkind.yaml"
    training = rohil("hil", f"run:={run}", f"bench:={bench}", f"seed:={seed}", f"steps:={steps}", "realtime:=true")
    report(
        "unkind",
        seed=seed,
        training=training,
        evaluation=rohil("eval", run, "--seed", seed + 1, "--episodes", episodes),
    )
    report("periods", seed=seed, **period_errors(Run.open(run)))


def period_errors(run: Run) -> dict[str, float]:
    episodes = [Episode.read(path, observations=False) for path in run.folder.episodes()]
    periods = np.concatenate([np.diff(episode.record["clock"]) for episode in episodes if not episode.demonstration])
    errors = abs(periods - run.task.period_s)
    return {"periods": len(errors), "within_10_ms": float((errors <= 0.01).mean()), **percentiles_ms(errors)}


if __name__ == "__main__":
    typer.run(main)
