"""Does it learn? Example: python benchmarks/teach.py sighted 1 2 3"""

from pathlib import Path
from typing import Literal

import typer
from harness import BENCHES, RUNS, report, rohil

from rohil_workcell.files import write_yaml
from rohil_workcell.task import Reward, load_task

Variant = Literal["sighted", "blind", "hil-serl", "classifier"]


def classifier_task(seed: int) -> Path:
    folder, file = RUNS / f"labels-{seed}", RUNS / f"classified-{seed}.yaml"
    rohil("classifier", "collect", folder, "--seed", seed)
    report("classifier", seed=seed, **rohil("classifier", "train", folder, "--seed", seed))
    reward = Reward(source="classifier", classifier=folder)
    write_yaml(file, load_task("usb_insertion").model_copy(update={"reward": reward}))
    return file


def moved(run: Path, seed: int, episodes: int) -> dict:
    """On a bench whose fixture stands 20 cm and 30° away, after the scripted operator has taught its frame."""
    bench = RUNS / f"moved-{seed}.yaml"
    bench.write_bytes((BENCHES / "moved.yaml").read_bytes())
    rohil("task", "move", "usb_insertion", "--bench", bench, "--run", run)
    return rohil("eval", run, "--bench", bench, "--seed", seed, "--episodes", episodes)


def main(variant: Variant, seeds: list[int], episodes: int = 50) -> None:
    for seed in seeds:
        run = RUNS / f"{variant}-{seed}"
        options = {"blind": ["--blind"], "hil-serl": ["--recipe", "hil-serl"]}.get(variant, [])
        task = classifier_task(seed) if variant == "classifier" else "usb_insertion"
        training = rohil("train", "--task", task, "--run", run, "--seed", seed, *options)
        report(
            variant, seed=seed, training=training, evaluation=rohil("eval", run, "--seed", seed, "--episodes", episodes)
        )
        if variant == "sighted":
            report("moved", seed=seed, evaluation=moved(run, seed, episodes))


typer.run(main)
