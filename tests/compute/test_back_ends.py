import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from rigs.cli import invoke, new_run
from rigs.graph import wait_for
from rohil import conformance
from rohil.arguments import parse_arguments
from rohil.plan import make_plan
from rohil_policies.hil.recipes import RECIPES
from rohil_sim.lighting.conditions import load_lights
from rohil_sim.mujoco.world import MujocoWorld
from rohil_sim.physics.benches import MujocoBenches
from rohil_sim.physics.simulator import MUJOCO, Simulator
from rohil_sim.worker import Worker
from rohil_workcell.bench import load_bench
from rohil_workcell.errors import DeviceError, InputError, RohilError
from rohil_workcell.task import load_task

IN_WORKER = Simulator(python=sys.executable)
ISAAC = os.environ.get("ROHIL_ISAACGYM_PYTHON")
TESTS = str(Path(__file__).parents[1])


@pytest.mark.parametrize(
    ("options", "cases"),
    [
        pytest.param(["--python", sys.executable], conformance.CASES, id="worker"),
        # A step of Warp's CPU device takes half a second. `rohil conformance --sim warp` has the other cases.
        pytest.param(["--sim", "warp"], ["peg_insert"], id="warp"),
        pytest.param(
            ["--sim", "isaacgym", "--python", ISAAC],
            conformance.CASES,
            id="isaacgym",
            marks=pytest.mark.skipif(not ISAAC, reason="ROHIL_ISAACGYM_PYTHON is not set"),
        ),
    ],
)
def test_a_back_end_conforms(options, cases):
    found = invoke("conformance", *cases, *options)["cases"]
    assert [each["case"] for each in found] == list(cases)
    for each in found:
        assert each["verdicts"] == each["expected"] == [True, False]
        assert each["free_space_mm"] <= 2
        assert each["free_steps"] >= 5


def test_a_back_end_that_lags_does_not_conform():
    class Slow(Simulator):
        def open(self, mjcf, model, count, cameras=False):
            model.dof_damping[:7] *= 200
            return MujocoBenches(model, count)

    [found] = conformance.check(Slow(), ["nut_pick"])
    assert found.free_space_mm > 2
    assert not found.conforms


def test_a_workers_pictures_are_those_of_this_process():
    frames = []
    for simulator in (MUJOCO, IN_WORKER):
        world = MujocoWorld(load_task("usb_insertion"), load_bench(None), simulator=simulator)
        world.relight(list(load_lights("test").values())[-1], 0.6)
        frames.append(world.photograph("wrist"))
    np.testing.assert_allclose(frames[0].color.astype(int), frames[1].color, atol=2)
    np.testing.assert_allclose(frames[0].depth, frames[1].depth, atol=1e-5)


def test_training_runs_through_the_worker(tmp_path):
    result = invoke("train", "--run", new_run(tmp_path / "run"), "--steps", 5, "--python", sys.executable)
    assert (result["demonstrations"], result["steps"]) == (2, 5)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["sim:=isaacgym"], "set python to the Python 3.8"),
        (["sim:=isaacgym", f"python:={sys.executable}"], "No module named 'isaacgym'; name the Python 3.8"),
        (["sim:=isaacgym", "python:=/no/python"], "no such program"),
        (["python:=false"], r"its worker ended \(status 1\); name a Python that has rohil"),
        (["sim:=warp", "device:=cuda:63"], "Warp finds no such GPU"),
        (["sim:=warp", f"bench:={TESTS}/../benchmarks/benches/unkind.yaml"], "only MuJoCo in this process"),
    ],
)
def test_a_back_end_that_cannot_run_is_refused_before_anything_is_written(words, cause, tmp_path):
    with pytest.raises(RohilError, match=cause):
        make_plan(parse_arguments([f"run:={tmp_path}/run", *words]))
    assert not (tmp_path / "run").exists()


def test_a_worker_that_dies_is_named_and_none_outlives_its_caller():
    worker = Worker(sys.executable, "rohil_worker.environment", "")
    with pytest.raises(DeviceError, match="NameNotFound"):
        worker.call("open", env="Nothing-v0")
    worker._process.kill()
    with pytest.raises(DeviceError, match="its worker ended"):
        worker.call("shapes")
    script = "from rohil_sim.worker import *; w = Worker(sys.executable, 'json', '')\n"
    script += "print(w._process.pid, flush=True); os._exit(0)"
    pid = int(subprocess.check_output([sys.executable, "-c", script]))
    wait_for(lambda: not Path(f"/proc/{pid}/fd/0").exists(), 20)


@pytest.mark.parametrize("python", [[], ["--python", sys.executable]], ids=["here", "worker"])
def test_a_gymnasium_task_is_taught_from_pixels_and_its_own_operator(python, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", TESTS)
    quick = {"pretraining_updates": 150, "batch_size": 16}
    monkeypatch.setitem(RECIPES, "default", RECIPES["default"].model_copy(update=quick))
    task = ["--task", "gym:rigs.toys:Reach-v0", "--demonstrations", 8]
    assert invoke("train", *task, "--run", tmp_path, "--steps", 10, *python)["demonstrations"] == 8
    assert invoke("train", "--run", tmp_path, "--steps", 20, *python)["steps"] == 20
    assert invoke("eval", tmp_path, "--episodes", 10, *python)["success_rate"] == 1
    with pytest.raises(InputError, match="made with seed 0, not 1"):
        invoke("train", "--run", tmp_path, "--seed", 1)


def test_a_gymnasium_task_needs_no_operator_but_continuous_actions(tmp_path):
    result = invoke("train", "--task", "gym:Pendulum-v1", "--recipe", "hil-serl", "--steps", 0, "--run", tmp_path / "a")
    assert (result["demonstrations"], result["steps"], result["updates"]) == (0, 200, 400)
    with pytest.raises(InputError, match="must be a bounded Box"):
        invoke("train", "--task", "gym:CartPole-v1", "--run", tmp_path / "b")
    assert not (tmp_path / "b").exists()
