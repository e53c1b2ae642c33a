"""The embedded relighter gives the same frames on any device, in batches of any size."""

import os
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves

from rigs.cli import invoke, result_of
from rohil.runs import Run
from rohil_policies.data.episode import Episode
from rohil_policies.relight import embedded
from rohil_policies.relight.embedded import EmbeddedRelighter
from rohil_policies.relight.store import RelitFrames
from rohil_workcell.errors import DeviceError

META = torch.device("meta")


class NoTensorOfTheCpu(TorchFunctionMode):
    """`meta` refuses to be read, but some of its operations take tensors of the CPU, which a GPU's do not."""

    def __torch_function__(self, function, types, args=(), kwargs=None):
        result = function(*args, **kwargs or {})
        used = result if function is torch.Tensor.to else (args, kwargs, result)
        assert all(each.is_meta for each in tree_leaves(used) if isinstance(each, torch.Tensor)), function
        return result


@pytest.fixture
def recorded(trained):
    return Episode.read(Run.open(trained).folder.episodes()[0])


@pytest.fixture
def run(trained, tmp_path):
    return shutil.copytree(trained, tmp_path / "run", ignore=shutil.ignore_patterns("relit"))


def test_shading_stays_on_the_device_and_never_waits_for_it(recorded):
    assert {"tool_pose", "wrist.pose"} <= recorded.record.keys()
    with NoTensorOfTheCpu():
        batches = list(EmbeddedRelighter(4, device=META).batches(recorded, 0, "wrist"))
    frames, (count, *shape) = torch.cat(batches), recorded.observations["wrist"].shape
    assert (frames.device, frames.dtype, frames.shape) == (META, torch.uint8, (count, 4, *shape))


def test_frames_do_not_depend_on_their_batch(recorded, monkeypatch):
    together = list(EmbeddedRelighter(4).batches(recorded, 0, "wrist"))
    monkeypatch.setattr(embedded, "CPU_BATCH_PIXELS", 1)
    alone = list(EmbeddedRelighter(4).batches(recorded, 0, "wrist"))
    assert 1 < len(together) < len(alone) == len(recorded) + 1
    assert (torch.cat(together).float() - torch.cat(alone)).abs().mean() < 0.01


def test_a_gpu_that_is_not_there_relights_nothing(run):
    with pytest.raises(DeviceError, match="or choose cpu"):
        invoke("relight", run, "--device", "cuda")
    assert not (run / "relit").exists()


@pytest.mark.parametrize("command", ["relight", "finetune"])
def test_the_device_reaches_the_relighter_and_not_the_set(run, tmp_path, monkeypatch, command):
    def tell(relighter, *_):
        raise RuntimeError(f"on {relighter.device}")

    monkeypatch.setattr(EmbeddedRelighter, "relight", tell)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    with pytest.raises(RuntimeError, match="on cuda:1"):
        invoke(command, run, "--device", "cuda:1", *(["--out", tmp_path / "out"] if command == "finetune" else []))
    assert "cuda" not in (run / "relit/embedded/relighting.yaml").read_text()


@pytest.mark.skipif(not (torch.version.cuda and Path("/dev/nvidiactl").exists()), reason="there is no GPU")
def test_a_gpu_relights_as_the_cpu_does(run):
    with_gpu = os.environ | {"CUDA_VISIBLE_DEVICES": os.environ["ROHIL_TEST_GPUS"]}
    for device in ("cpu", "cuda"):
        assert result_of("relight", run, "--device", device, "--name", device, env=with_gpu)["frames"] > 0
    sets = [RelitFrames(run / "relit" / device, ["wrist"]) for device in ("cpu", "cuda")]
    for path in Run.open(run).folder.episodes():
        on_cpu, on_gpu = (np.array([seen["wrist"] for seen in each.variants(path)][1:], np.int16) for each in sets)
        assert abs(on_cpu - on_gpu).mean() < 0.3
