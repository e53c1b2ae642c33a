"""What the benchmarks share: running `rohil` as a user does, and printing figures."""

import json
import os
import re
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile

import numpy as np

BENCHES = Path(__file__).parent / "benches"
RUNS = Path("runs/benchmarks").absolute()
"""Finished runs are reused. Delete the folder to measure anew."""


def rohil(*words: object) -> dict:
    """The command's result, with its wall and processor time and the sum of its processes' peak memory."""
    started, used, peaks_kb = time.monotonic(), sum(os.times()[2:4]), {}
    command = [sys.executable, "-m", "rohil", *map(str, words), "--json"]
    with TemporaryFile() as answer, subprocess.Popen(command, stdout=answer) as process:
        while process.poll() is None:
            with suppress(OSError, TypeError):  # A process may end while it is being read.
                children = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
                for pid in (process.pid, *children):
                    peaks_kb[pid] = int(re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[1])
            with suppress(subprocess.TimeoutExpired):
                process.wait(0.1)
        answer.seek(0)
        output = answer.read()
    if process.returncode:
        sys.exit(f"failed: {' '.join(command)}")
    cost = {"wall_seconds": round(time.monotonic() - started, 1), "peak_gb": round(sum(peaks_kb.values()) / 1e6, 2)}
    return json.loads(output) | cost | {"cpu_seconds": round(sum(os.times()[2:4]) - used, 1)}


def percentiles_ms(seconds: list[float]) -> dict[str, float]:
    values = np.percentile(np.multiply(seconds, 1000), [50, 99, 100]).round(2)
    return dict(zip(("median_ms", "p99_ms", "max_ms"), values.tolist(), strict=True))


def report(name: str, /, **figures: object) -> None:
    print(json.dumps({"benchmark": name, **figures}), flush=True)
