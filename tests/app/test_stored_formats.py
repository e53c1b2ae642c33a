"""What a released rohil stored must open, and act the same, in every later one."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from rohil import offline
from rohil.arguments import Arguments
from rohil.graph import describe
from rohil.plan import make_plan
from rohil.runs import Run
from rohil.session import layout_of
from rohil_policies.data.episode import Episode
from rohil_policies.hil.policy import Policy
from rohil_workcell.errors import InputError

STORED = Path(__file__).parent / "stored"


@pytest.mark.parametrize("version", ["v1"])
def test_a_stored_run_acts_as_it_did_and_resumes(version, tmp_path):
    run = Run.open(shutil.copytree(STORED / version, tmp_path / "run"))
    policy = Policy.from_checkpoint(run.folder.checkpoint(), run.settings.training.recipe, layout_of(run.task))
    shown = Episode.read(run.folder.episodes()[0]).observations
    actions = [policy({name: array[step] for name, array in shown.items()}) for step in range(len(shown["state"]))]
    np.testing.assert_allclose(actions, np.loadtxt(run.path / "actions.txt"), atol=2e-3)
    assert offline.train(make_plan(Arguments(run=run.path, steps=4)))["updates"] == 208


def test_a_stored_bench_that_repeats_a_marker_id_opens_but_starts_no_marker_node(tmp_path, monkeypatch):
    bench = shutil.copytree(STORED / "v1", tmp_path / "run") / "bench.yaml"
    twins = "\nmarkers: {a: {id: 1, size_m: 0.04}, b: {id: 1, size_m: 0.04}}"
    bench.write_text(bench.read_text().replace("\nmarkers: {}", twins))
    assert set(Run.open(bench.parent).bench.markers) == {"a", "b"}
    monkeypatch.setattr("rohil.plan.check_devices", lambda *_: None)  # Markers need a calibration, which it lacks.
    assert make_plan(Arguments(run=bench.parent, mode="eval")).bench.markers
    with pytest.raises(InputError, match=r"stored bench\.yaml: markers\.b\.id is 1, as is a's"):
        describe([f"run:={bench.parent}", "mode:=eval"])
