import csv
import json
import os
import re
import socket
import subprocess
import sys
from pathlib import Path

import pytest
import typer.main

from rigs.cli import invoke
from rigs.docs import ROOT, blocks
from rohil.cli import app
from rohil.sweeps.plan import Sweep, runs_of
from rohil_workcell.errors import DeviceError, InputError, RohilError
from rohil_workcell.files import read_yaml

SWEEP = """\ufeffstages:\r
  - name: tiny\r
    vary: {seed: [1, 2]}\r
    commands: ["lifelong '{here}/my tasks.yaml' --method clear --seed {seed} --run {run}"]\r
    report: [P, scores]\r
"""
SEQUENCE = {
    "name": "pole",
    "tasks": [{"name": "pole", "env": "CartPole-v1", "description": "Balance."}],
    "training": {"steps": 200, "rounds": 8, "envs": 4, "episodes": 2, "updates": 1, "evaluations": 1},
}


@pytest.fixture(scope="module")
def swept(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sweep")
    (folder / "my tasks.yaml").write_text(json.dumps(SEQUENCE))
    (file := folder / "sweep.yaml").write_text(SWEEP)
    return file, invoke("sweep", file, "--out", folder / "local")


def test_seeds_are_averaged_and_finished_runs_are_skipped(swept):
    file, result = swept
    rows = list(csv.DictReader(Path(result["table"]).read_text().splitlines()))
    scores = [float(row["P"]) for row in rows]
    assert [row["seed"] for row in rows] == ["1", "2"]
    [mean] = result["means"]
    assert list(mean["figures"]) == ["P", "scores.pole"]
    assert mean["figures"]["P"]["mean"] == pytest.approx(sum(scores) / 2)
    assert mean["figures"]["P"]["plus_minus"] == pytest.approx(12.706 * abs(scores[0] - scores[1]) / 2, rel=1e-3)
    assert invoke("sweep", file, "--out", file.parent / "local") == result | {"skipped": 2}
    (other := file.with_name("other.yaml")).write_text(SWEEP.replace("clear", "sdw"))
    with pytest.raises(InputError, match="had other commands"):
        invoke("sweep", other, "--out", file.parent / "local")


def test_a_ray_cluster_survives_a_killed_worker_and_gives_the_same_results(swept):
    file, local = swept
    isolated = ["unshare", "--user", "--map-root-user", "--net", "--pid", "--fork", "--mount-proc", "--kill-child"]
    script = [sys.executable, ROOT / "tests/rigs/ray_sweep.py", file, file.parent / "cluster"]
    done = subprocess.run([*isolated, *script], capture_output=True, text=True, timeout=400)
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout.splitlines()[-1])["means"] == local["means"]
    starts = [len(re.findall("^run: ", log.read_text(), re.MULTILINE)) for log in file.parent.glob("cluster/*/*.log")]
    assert sorted(starts) == [1, 2]


def test_a_run_that_fails_is_named_and_nothing_builds_on_it(tmp_path):
    (file := tmp_path / "sweep.yaml").write_text("stages: [{name: bad, commands: [relight]}]")
    with pytest.raises(RohilError, match=r"1 runs failed, such as .*bad/run\.log"):
        invoke("sweep", file, "--out", tmp_path / "out")
    file.write_text("stages: [{name: bad, commands: [relight]}, {name: next, commands: ['eval {out}/bad/run']}]")
    with pytest.raises(InputError, match="next/run uses bad/run, which has not finished"):
        invoke("sweep", file, "--out", tmp_path / "out", "--only", "next/*")
    assert "Missing argument" in (tmp_path / "out/bad/run.log").read_text()


@pytest.mark.parametrize(
    ("stage", "cause"),
    [
        ({"commands": ["hil robot:=real"]}, "unknown command 'hil robot:=real'"),
        ({"commands": ["train {how}"], "vary": {"how": {"a": "--python=/bin/sh"}}}, "may not hold --python"),
        ({"commands": ["train {seed} {sead}"], "vary": {"seed": [1]}}, "did you mean seed"),
        ({"commands": ["train 'open"]}, "no closing quotation"),
        ({"commands": ["train {seed}"], "vary": {"seed": [1, 1]}}, "two runs would both be x/1"),
        ({"commands": ["train"], "vary": {"seed": ["../up"]}}, "write each value as `name: value`"),
        ({"commands": ["train"], "vary": {"seed": 1}}, "varying it would change nothing"),
        ({"commands": ["finetune --set retention={r}"], "vary": {"r": {"1": "0.5"}}}, "must stand alone"),
        ({"commands": ["train --worker"]}, "name that interpreter"),
        ({"commands": ["train"], "vary": {name: list(range(99)) for name in "abc"}}, "the limit is 10000"),
    ],
)
def test_a_bad_file_is_refused_before_any_run(stage, cause, tmp_path):
    (file := tmp_path / "sweep.yaml").write_text(json.dumps({"stages": [{"name": "x", **stage}]}))
    with pytest.raises(InputError, match=cause):
        invoke("sweep", file, "--out", tmp_path / "out")
    assert os.listdir(tmp_path) == ["sweep.yaml"]  # noqa: PTH208


def test_a_cluster_that_is_not_there_is_named(swept):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        with pytest.raises(DeviceError, match="no Ray cluster answers"):
            invoke("sweep", swept[0], "--ray", f"127.0.0.1:{unheard.getsockname()[1]}")


def test_the_sweeps_of_the_benchmarks_and_the_manual_hold_commands_that_parse(tmp_path):
    (tmp_path / "manual.yaml").write_text(blocks("reference.md#sweep-file", "yaml")[0])
    for file in (tmp_path / "manual.yaml", *ROOT.glob("benchmarks/sweeps/*.yaml")):
        runs = [run for stage in runs_of(read_yaml(file, Sweep), file, tmp_path) for run in stage]
        for words in (list(words) for run in runs for words in run.commands):
            command = CLI
            while hasattr(command, "commands"):
                command = command.commands[words.pop(0)]
            assert command.make_context("rohil", words).params


CLI = typer.main.get_command(app)
