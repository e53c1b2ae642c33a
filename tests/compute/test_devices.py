"""Where there is no GPU, torch's `meta` device stands for one: it computes nothing, but refuses tensors of the CPU."""

import os
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch

from rigs.cli import invoke, new_run, result_of
from rohil_policies.baselines.methods import make_replay, make_trainer
from rohil_policies.compute import choose_device
from rohil_policies.data.episode import Episode
from rohil_policies.finetune.anchors import AnchoredSac
from rohil_policies.finetune.irr import RetentionReplay
from rohil_policies.finetune.settings import FINETUNINGS
from rohil_policies.hil.features import Layout
from rohil_policies.hil.recipes import RECIPES
from rohil_policies.hil.sac import weights_of
from rohil_policies.hil.trunk import resnet18
from rohil_policies.skills.column import Column
from rohil_policies.skills.itn import Source, Transfer
from rohil_workcell.errors import DeviceError, InputError

META, LAYOUT = torch.device("meta"), Layout(("wrist",), 19, 6, gripper=False)


@pytest.fixture(autouse=True)
def unfused(monkeypatch):
    adam = torch.optim.Adam
    monkeypatch.setattr(torch.optim, "Adam", lambda *given, **_: adam(*given))


def episode(variants, steps=9):
    flags, seen = np.ones(steps, bool), np.zeros((steps + 1, variants, 1, 64, 32), np.float16)
    actions, rewards = np.ones((steps, 6), np.float32), np.zeros(steps, np.float32)
    observations = {"state": np.zeros((steps + 1, 19), np.float32), "pixels": seen}
    return Episode(actions, actions, flags, flags, rewards, rewards, ~flags, ~flags, np.array(True), observations)


@pytest.mark.parametrize("name", ["default", "bc", "ibrl", "act", "finetune"])
def test_an_update_and_its_replay_stay_on_the_device(name):
    recipe, rng = RECIPES.get(name, RECIPES["default"]), np.random.default_rng(0)
    trainer, replay = make_trainer(recipe, LAYOUT, META), make_replay(recipe, rng, META)
    if name == "finetune":
        source = weights_of(make_trainer(recipe, LAYOUT).agent)
        with pytest.warns(UserWarning, match="meta"):
            trainer = AnchoredSac(recipe, LAYOUT, FINETUNINGS["default"], source, META)
        replay = RetentionReplay(recipe, FINETUNINGS["default"], rng, META)
    for _ in range(3):
        replay.add(episode(6 if name == "finetune" else 1))
    batch = replay.sample()
    assert {each.device for each in vars(batch).values()} == {META}
    assert {loss.device for loss in trainer.update(batch).values()} == {META}


def test_a_replay_off_the_host_holds_the_same_rows():
    """`cpu:0` is the CPU under another name, and so takes the way of a GPU."""
    replays = [
        make_replay(RECIPES["default"], np.random.default_rng(0), torch.device(name)) for name in ("cpu", "cpu:0")
    ]
    for index in range(6):
        added = episode(1, 3 + 4 * index)
        added.observations["state"][:] = np.arange(len(added) + 1)[:, None] + 100 * index
        for replay in replays:
            replay.add(added)
    assert replays[1]._table["state"]._host is None
    torch.testing.assert_close(*(vars(replay.sample()) for replay in replays))


def test_the_trunk_and_the_transfer_network_follow_their_input():
    assert resnet18(torch.zeros(2, 64, 64, 3, dtype=torch.uint8, device=META), 2).device == META
    network = Transfer(28, [Source(Column(28, 5)), Source(Column(28, 5))]).to(META)
    assert network(torch.zeros(3, 28, device=META)).value.device == META


def test_a_gpu_that_is_not_there_is_an_error_and_never_the_cpu(tmp_path):
    assert choose_device() == choose_device(" CPU") == torch.device("cpu")
    with pytest.raises(InputError, match="cpu, cuda or cuda:N"):
        choose_device("gpu")
    run = new_run(tmp_path / "run")
    for words in (
        ["train", "--run", tmp_path / "new"],
        ["finetune", run, "--out", tmp_path / "new"],
        ["lifelong", "assembly", "--run", tmp_path / "new"],
        ["skills", "learn", "pick up the nut", "--space", tmp_path / "new"],
    ):
        with pytest.raises(DeviceError, match=r"device is cuda, but torch .* or choose cpu"):
            invoke(*words, "--device", "cuda")
    assert not (tmp_path / "new").exists()


needs_gpu = pytest.mark.skipif(not (torch.version.cuda and Path("/dev/nvidiactl").exists()), reason="there is no GPU")
WITH_GPU = os.environ | {"CUDA_VISIBLE_DEVICES": os.environ["ROHIL_TEST_GPUS"]}


def on_gpu(*words):
    return result_of(*words, "--device", "cuda", env=WITH_GPU)


@needs_gpu
def test_a_policy_that_a_gpu_taught_and_hardened_runs_on_the_cpu(trained, tmp_path):
    run = shutil.copytree(trained, tmp_path / "run")
    assert on_gpu("train", "--run", run, "--steps", 80)["updates"] == 180
    on_gpu("finetune", run, "--out", tmp_path / "hardened", "--updates", 20)
    assert result_of("eval", tmp_path / "hardened", "--episodes", 1)["episodes"] == 1


@needs_gpu
def test_a_gpu_learns_a_skill(tmp_path):
    command = "pick up the nut and put it on the bolt"
    assert on_gpu("skills", "learn", command, "--reward", "written", "--space", tmp_path)["success_rate"] >= 0.9


@needs_gpu
@pytest.mark.parametrize("sim", ["mujoco", "warp"])
def test_a_gpu_learns_a_sequence(sim, tmp_path):
    on_gpu("lifelong", "assembly", "--sim", sim, "--steps", 2048, "--set", "episodes=2", "--run", tmp_path / "life")
    assert result_of("report", tmp_path / "life", "--out", tmp_path / "life.html")["runs"] == 1


@needs_gpu
def test_warp_conforms_on_a_gpu():
    assert all(case["conforms"] for case in on_gpu("conformance", "nut_pick", "--sim", "warp")["cases"])
