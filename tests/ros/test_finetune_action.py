"""The fine-tuning action, over real DDS."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np

from rigs.cli import ROHIL
from rigs.graph import DOMAIN, Launch
from rohil.ros_setup import ros_environment

TESTS = Path(__file__).parents[1]


def serving(log):
    """`Launch` adds a run:=, which the server does not take."""
    return Launch(log, launcher=["sh", "-c", 'exec "$0" "$1" "$2" serve', *ROHIL])


def test_goals_fail_are_cancelled_and_finish_and_the_result_deploys(tmp_path):
    run = shutil.copytree(TESTS / "app/stored/v1", tmp_path / "run")
    environment = os.environ | {"ROS_DOMAIN_ID": DOMAIN} | ros_environment(os.environ)
    command = ["timeout", "120", sys.executable, "-P", TESTS / "rigs/finetune_client.py", run]
    with serving(tmp_path / "server") as server:
        server.wait_for(lambda: "action: /rohil/finetune" in server.output)
        with subprocess.Popen(command, stdout=subprocess.PIPE, env=environment) as client:
            seen = map(json.loads, client.stdout)
            unknown, empty, cancelled, finished, _ = (next(seen) for _ in range(5))
            server.press_ctrl_c()
            interrupted = next(seen)
        assert server.finish() == 130
    assert "Traceback" not in server.output

    assert unknown["end"] == empty["end"] == interrupted["end"] == "aborted"
    assert unknown["error"] == f"rohil: {run}: unknown checkpoint 0; valid: 2"
    assert empty["error"] == "rohil: goal: run is missing"
    assert interrupted["error"] == "the server was stopped"

    assert (cancelled["end"], cancelled["second_accepted"]) == ("canceled", False)
    assert {"relighting", "features"} < {stage for _, stage, *_ in cancelled["feedback"]}
    updates = [(at, done) for at, stage, done, total in cancelled["feedback"] if (stage, total) == ("updates", 10**6)]
    seconds, progress = np.diff(updates, axis=0).T
    assert seconds.mean() > 0.1
    assert progress.min() > 0

    assert finished["end"] == "succeeded"
    assert json.loads(finished["report"])["updates"] == 3
    assert {path.name for path in tmp_path.iterdir() if path.is_dir()} == {"run", "hardened"}
    with Launch(tmp_path / "hardened", "mode:=deploy", "episodes:=1") as graph:
        assert graph.finish() == 0, graph.output
    assert "episodes: 1\n" in graph.output
