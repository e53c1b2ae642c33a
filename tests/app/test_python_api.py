import shutil

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from rigs.docs import blocks
from rohil_workcell.errors import InputError
from rohil_workcell.task import BUILT_IN_TASKS

ACT, DEMONSTRATE, _ = blocks("reference.md#python", "python")
USB = "rohil.envs:rohil/usb_insertion-v0"


@pytest.mark.filterwarnings("error:.*WARN")
@pytest.mark.parametrize("name", sorted(path.stem for path in BUILT_IN_TASKS.glob("*.yaml")))
def test_every_built_in_task_passes_gymnasiums_checker(name):
    with gym.make(f"rohil.envs:rohil/{name}-v0", render_mode="rgb_array") as env:
        check_env(env.unwrapped)


def test_the_documented_lines_load_a_policy_and_act(trained, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(trained, "runs/usb")
    exec(ACT, names := {})
    assert names["info"]["action"].any()
    assert not names["info"]["operator"]


def test_the_documented_demonstration_succeeds_under_another_light():
    exec(DEMONSTRATE, names := {})
    assert (names["reward"], names["info"]["operator"]) == (1, True)
    with gym.make(USB) as source:
        views = [env.reset(seed=1)[0]["wrist"].astype(int) for env in (source, names["env"])]
    assert np.abs(views[0] - views[1]).mean() > 5


@pytest.mark.parametrize(
    ("given", "cause"),
    [({"lighting": "spot_blu"}, "did you mean spot_blue"), ({"shift": 2}, "shift is 2"), ({"task": "usb"}, "valid:")],
)
def test_arguments_are_checked_as_a_launchs_are(given, cause):
    with pytest.raises(InputError, match=cause):
        gym.make(USB, **given)
