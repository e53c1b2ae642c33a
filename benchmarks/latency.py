"""How long each command takes, cold and warm, on a usual input and on a large one.

    python benchmarks/latency.py runs/demo

The large run has 100,000 steps and three cameras, and the large Skill Space 1,000 skills. Cold is the first call on
that input, with the features that teaching has cached. Commands that train have benchmarks of their own. Exports
are of shorter runs with those three cameras, since the large one would fill a disk.
"""

import os
import shutil
import signal
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import typer
from harness import report, rohil
from retrieval import add_thousand
from speed import grown

from rohil.runs import Run

LARGE_STEPS, CAMERAS = 100_000, ("wrist", "second", "third")
EXPORTED_STEPS = (3000, 10_000)
TEXT = "pick up the nut and put it on the bolt"


def with_three_cameras(usual: Run, path: Path) -> Run:
    """Taught for a moment."""
    bench, simulation = usual.bench, usual.bench.simulation
    simulation = simulation.model_copy(update={"cameras": dict.fromkeys(CAMERAS, simulation.cameras["wrist"])})
    bench = bench.model_copy(
        update={"cameras": dict.fromkeys(CAMERAS, bench.cameras["wrist"]), "simulation": simulation}
    )
    task = usual.task.model_copy(update={"cameras": dict.fromkeys(CAMERAS, usual.task.cameras["wrist"])})
    (run := replace(usual, path=path, task=task, bench=bench)).create()
    rohil("train", "--run", path, "--steps", 300)
    return run


def run_commands(run: Run, out: Path) -> dict[str, list]:
    return {
        "task check": ["task", "check", run.path / "task.yaml", "--bench", run.path / "bench.yaml"],
        "doctor": ["doctor", "--robot", "sim"],
        "train, one more step": ["train", "--run", run.path, "--steps", run.folder.tally().steps + 1],
        "eval, one trial": ["eval", run.path, "--episodes", 1],
        "data check": ["data", "check", run.path],
        "report": ["report", run.path, "--out", out / "report.html"],
    }


def skill_commands(run: Run, space: Path) -> dict[str, list]:
    commands = {
        "skills list": ["list"],
        "skills find": ["find", TEXT],
        "skills run, one episode": ["run", "nut_pick", "--episodes", 1],
        "skills add": ["add", run.path, "plug in the USB connector", "--name", "usb"],
        "skills remove": ["remove", "usb"],
    }
    return {name: ["skills", *words, "--space", space] for name, words in commands.items()}


def cost_until_acting(run: Run) -> dict[str, float]:
    """From the launch to the end of a first trial, in stepped time. The processor time includes stopping."""
    started, used = time.monotonic(), sum(os.times()[2:4])
    words = [sys.executable, "-m", "rohil", "hil", f"run:={run.path}", "mode:=deploy"]
    with subprocess.Popen(words, stderr=subprocess.PIPE, stdout=subprocess.DEVNULL, text=True) as launch:
        next(line for line in launch.stderr if "trials 1" in line)
        seconds = time.monotonic() - started
        launch.send_signal(signal.SIGINT)
        launch.communicate()
    return {"wall_seconds": round(seconds, 1), "cpu_seconds": round(sum(os.times()[2:4]) - used, 1)}


def measure(name: str, size: str, words: list, **labels: object) -> None:
    cost = rohil(*words)
    report(name, input=size, **labels, **{key: cost[key] for key in ("wall_seconds", "cpu_seconds", "peak_gb")})


def commands(run: Run, size: str, scratch: Path) -> None:
    (space := scratch / "space").mkdir(parents=True)
    if size == "large":
        add_thousand(space)
    for state in ("cold", "warm"):
        (out := scratch / state).mkdir()
        for name, words in (run_commands(run, out) | skill_commands(run, space)).items():
            measure(name, size, words, state=state)
        report("hil, to the end of a first trial", input=size, state=state, **cost_until_acting(run))


def exports(run: Run, size: str) -> None:
    for kind in ("mcap", "lerobot"):
        with TemporaryDirectory() as out:
            cost = rohil("data", "export", run.path, "--format", kind, "--out", Path(out, kind))
            written = sum(file.stat().st_size for file in Path(out).rglob("*"))
        del cost["out"]
        report(f"data export, {kind}", input=size, **cost, written_gb=round(written / 1e9, 2))


def main(path: Path, large: bool = True) -> None:
    for _ in range(3):
        started = time.monotonic()
        subprocess.run([sys.executable, "-m", "rohil", "--help"], check=True, capture_output=True)
        report("--help", wall_seconds=round(time.monotonic() - started, 2))
    measure("reward components", "usual", ["reward", "components", TEXT])
    with TemporaryDirectory() as folder:
        scratch = Path(folder)
        usual = Run.open(shutil.copytree(path, scratch / "run", ignore=shutil.ignore_patterns("relit")))
        commands(usual, "usual", scratch / "usual")
        exports(usual, "usual")
        if large:
            short = with_three_cameras(usual, scratch / "short")
            commands(grown(short, scratch / "long", LARGE_STEPS)[0], "large", scratch / "large")
            for steps in EXPORTED_STEPS:
                exports(grown(short, scratch / str(steps), steps)[0], "three cameras")


if __name__ == "__main__":
    typer.run(main)
