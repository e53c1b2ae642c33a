"""A learner on another computer, with a cut cable and a crash. Example: python benchmarks/remote.py 1

Two network namespaces stand for the computers. The run is in real time; the cable is out for 30 s after step 500,
and the learner is killed after step 1,200.
"""

import os
import re
import signal
import sys
import time
from pathlib import Path

import numpy as np
import typer
from harness import RUNS, percentiles_ms, report, rohil

from rohil_policies.data.run import RunFolder

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from rigs.cli import ROHIL
from rigs.computers import two_computers
from rigs.graph import Launch, episodes_of

CUT_S = 30


def main(seed: int, steps: int = 3000) -> None:
    (folder := RUNS / f"remote-{seed}").mkdir(parents=True)
    run = folder / "run"
    rohil("hil", f"run:={run}", f"seed:={seed}", "mode:=record")
    with two_computers() as (robot, other):
        learning = (f"address:={other.address}", f"peer:={robot.address}")
        there = {"launcher": (*other.enter, "env", "-C", folder, "nice", *ROHIL, "learner"), "names_run": False}
        teaching = ("learner:=remote", f"address:={robot.address}", f"peer:={other.address}", "realtime:=true")
        with (
            Launch(folder / "first", *learning, **there) as first,
            Launch(run, *teaching, f"steps:={steps}", "episodes:=1", launcher=(*robot.enter, *ROHIL, "hil")) as launch,
        ):

            def wait_for_step(step: int) -> None:
                launch.wait_for(lambda: time.sleep(2) or RunFolder(run).tally().steps >= step, 1800)

            wait_for_step(500)
            other.plug(False)
            first_cut = len(RunFolder(run).recorded())
            time.sleep(CUT_S)
            cut = slice(first_cut, len(RunFolder(run).recorded()))
            other.plug(True)
            wait_for_step(1200)
            os.killpg(first.process.pid, signal.SIGKILL)
            with Launch(folder / "second", *learning, **there):
                wait_for_step(steps)
                status = launch.finish()
    episodes = episodes_of(run)
    online = [episode for episode in episodes if not episode.demonstration]
    held = re.search(r"holds (\d+) episodes, with (\d+) online", launch.output)
    recorded = [len(episodes), int(sum(episode.valid.sum() for episode in online))]
    report("transitions", status=status, recorded=recorded, held=list(map(int, held.groups())))
    for name, chosen in (("all", online), ("cut", episodes[cut])):
        periods = np.concatenate([np.diff(episode.record["time"])[episode.valid] for episode in chosen])
        report(f"periods: {name}", count=len(periods), **percentiles_ms(periods))
    report("evaluation", **rohil("eval", run, "--seed", seed, "--episodes", 100))


typer.run(main)
