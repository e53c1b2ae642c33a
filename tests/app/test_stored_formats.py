"""What a released rohil stored must open, and act the same, in every later one."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from rohil import offline
from rohil.arguments import Arguments
from rohil.plan import make_plan
from rohil.runs import Run
from rohil.session import layout_of
from rohil_policies.data.episode import Episode
from rohil_policies.hil.policy import Policy

STORED = Path(__file__).parent / "stored"


@pytest.mark.parametrize("version", ["v1"])
def test_a_stored_run_acts_as_it_did_and_resumes(version, tmp_path):
    run = Run.open(shutil.copytree(STORED / version, tmp_path / "run"))
    policy = Policy.from_checkpoint(run.folder.checkpoint(), run.settings.training.recipe, layout_of(run.task))
    shown = Episode.read(run.folder.episodes()[0]).observations
    actions = [policy({name: array[step] for name, array in shown.items()}) for step in range(len(shown["state"]))]
    np.testing.assert_allclose(actions, np.loadtxt(run.path / "actions.txt"), atol=2e-3)
    assert offline.train(make_plan(Arguments(run=run.path, steps=4)))["updates"] == 208
