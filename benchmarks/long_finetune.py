"""Relighting and fine-tuning a run, and one ten times as long. Example: python benchmarks/long_finetune.py runs/wiping

The long run is the given one's episodes ten times over.
"""

import shutil
import tempfile
from pathlib import Path

import typer
from harness import RUNS, report, rohil


def main(run: Path) -> None:
    RUNS.mkdir(parents=True, exist_ok=True)
    for times in (1, 10):
        with tempfile.TemporaryDirectory(dir=RUNS) as scratch:
            left_out = shutil.ignore_patterns("episodes", "relit", "cache")
            (episodes := shutil.copytree(run, Path(scratch, "run"), ignore=left_out) / "episodes").mkdir()
            for index, file in enumerate(sorted(run.glob("episodes/*.safetensors")) * times):
                (episodes / f"{index:06d}.safetensors").hardlink_to(file)
            report("long_finetune", times=times, **rohil("finetune", episodes.parent, "--out", Path(scratch, "out")))


typer.run(main)
