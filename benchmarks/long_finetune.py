"""Fine-tuning a run ten times as long. Example: python benchmarks/long_finetune.py runs/benchmarks/table_wiping-default

The long run is the given one's episodes ten times over. With --reuse their relit frames and features are linked too,
which leaves out the two stages that work episode by episode.
"""

import shutil
import tempfile
from pathlib import Path

import typer
from harness import RUNS, report, rohil

TIMES = 10


def main(run: Path, reuse: bool = False) -> None:
    with tempfile.TemporaryDirectory(dir=RUNS) as scratch:
        long = shutil.copytree(run, Path(scratch, "long"), ignore=shutil.ignore_patterns("episodes", "relit", "cache"))
        reused = [run / "relit/embedded", *run.glob("relit/embedded/cache/*")] if reuse else []
        for folder in (run / "episodes", *reused):
            (copy := long / folder.relative_to(run)).mkdir(parents=True)
            for index, file in enumerate(sorted(folder.glob("*.safetensors")) * TIMES):
                (copy / f"{index:06d}.safetensors").hardlink_to(file)
        report("long_finetune", reuse=reuse, **rohil("finetune", long, "--out", Path(scratch, "out")))


typer.run(main)
