"""`--lighting` and `--shift`."""

import json
import shutil
from pathlib import Path

import pytest

from rigs.cli import result_of, usb_task
from rohil import offline
from rohil.arguments import parse_arguments
from rohil.plan import Plan, make_plan
from rohil_sim.lighting.conditions import built_in
from rohil_workcell.errors import InputError
from rohil_workcell.files import write_yaml


@pytest.fixture
def run(trained, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_yaml(tmp_path / "short.yaml", usb_task(episode_steps=10))
    return shutil.copytree(trained, tmp_path / "run")


def test_eval_shares_its_trials_among_a_set(run):
    result = result_of("eval", run, "--task", "short.yaml", "--lighting", "tuning", "--shift", 0.6, "--episodes", 7)
    report, names = json.loads(Path(result["report"]).read_text()), list(built_in("tuning"))
    assert (report["lighting"], report["shift"], report["episodes"]) == ("tuning", 0.6, 7)
    assert [trial["light"] for trial in report["trials"]] == [*names, names[0]]
    assert [result["lights"][name]["episodes"] for name in names] == [2, 1, 1, 1, 1, 1]


def test_a_lighting_reaches_the_nodes_and_reports_never_collide(run, monkeypatch):
    monkeypatch.setattr("rohil.session.timestamp", lambda: "now")
    plan = make_plan(parse_arguments(["mode:=eval", "run:=run", "task:=short.yaml", "episodes:=1", "lighting:=Night"]))
    assert Plan.model_validate_json(plan.model_dump_json()) == plan
    first, second = offline.evaluate(plan), offline.evaluate(plan)
    assert (first["lighting"], first["shift"]) == ("night", 1)
    assert first["report"] != second["report"]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("shift:=0.5", "no lighting to shift to"),
        ("lighting:=night shift:=1.5", "shift is '1.5'"),
        ("lighting:=nigth", "did you mean night"),
        ("lighting:=gone.yaml", "gone.yaml: No such file"),
        ("lighting:=tuning", "only `rohil eval` takes"),
        ("lighting:=night robot:=real", "for the simulator"),
    ],
)
def test_wrong_lighting_arguments_are_refused_before_a_run_is_made(tmp_path, words, cause):
    with pytest.raises(InputError, match=cause):
        make_plan(parse_arguments([*words.split(), f"run:={tmp_path / 'run'}"]))
    assert not any(tmp_path.iterdir())
