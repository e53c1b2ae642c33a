"""Frames relit by another tool, and by a stand-in for Cosmos."""

import os
import re
import shlex
import shutil
import sys
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image

from rohil.cli import app
from rohil.relighting import choose_set, fill
from rohil.runs import Run
from rohil_policies.data.episode import Episode
from rohil_policies.data.run import RunFolder
from rohil_policies.relight import cosmos
from rohil_policies.relight.images import read_image
from rohil_workcell.errors import InputError, RohilError
from rohil_workcell.files import update_yaml
from rohil_workcell.task import Reward

STORED = Path(__file__).parent / "stored/v1"
CLIP = Path("light3/000001/wrist")


def command(*words):
    app(list(map(str, words)), standalone_mode=False)


def record(folder, lengths, blue):
    """Episodes whose every frame has a colour of its own."""
    model = Episode.read(STORED / "episodes/000000.safetensors", record=False)
    for steps in lengths:
        film = np.zeros((steps + 1, 64, 64, 3), np.uint8)
        film[..., 0] = 12 * np.arange(steps + 1)[:, None, None]
        film[:, :, :32, 1], film[..., 2] = 30 + 30 * len(folder.episodes()), blue
        labels = {name: np.repeat(a[:1], steps, axis=0) for name, a in model.to_arrays().items() if a.ndim}
        observations = {"wrist": film, "state": model.observations["state"][[0] * (steps + 1)]}
        episode = Episode.from_arrays(labels | {"demonstration": model.demonstration})
        folder.add(replace(episode, observations=observations))


@pytest.fixture
def run(tmp_path):
    path = shutil.copytree(STORED, tmp_path / "my run", ignore=shutil.ignore_patterns("episodes"))
    record(RunFolder(path), [2, 10], blue=0)
    return path


@pytest.fixture
def judge(run):
    """A classifier's episodes, with the numbers and lengths of the run's."""
    record(RunFolder(run.parent / "judge"), [2, 10], blue=150)
    update_yaml(run / "task.yaml", "reward", Reward(source="classifier", classifier=run.parent / "judge"))
    return run.parent / "judge"


def relit_by_a_tool(run, name="relit"):
    exported, relit = run.parent / f"{name}-export", run.parent / name
    command("relight", run, "--export", exported)
    for light in range(4):
        for path in shutil.copytree(exported, relit / f"light{light}").rglob("*.png"):
            Image.fromarray(np.array(Image.open(path)) + 20 * (light + 1)).save(path)
    return relit


def assert_relit(run, path):
    """As `rohil finetune` gets them: each frame is its own twin, under the lights in order."""
    (name, settings), folder = choose_set(RunFolder(run), None), RunFolder(path)
    frames, added = fill(folder, ["wrist"], settings, name, lambda *_: None)
    assert added == 0
    for episode in folder.episodes():
        original, *lit = (seen["wrist"].astype(int) for seen in frames.variants(episode))
        assert len(lit) == 4
        for light, film in enumerate(lit):
            assert np.abs(film - original - 20 * (light + 1)).mean(axis=(1, 2)).max() < 5


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*.*") if path.is_file() and path.suffix != ".lock"}


def test_exported_frames_come_back_as_twins_and_the_classifier_gets_its_own(run, judge):
    recorded, relit = contents(run), relit_by_a_tool(run)
    exported = np.array(Image.open(run.parent / "relit-export/000001/wrist/000010.png"))
    assert (exported == Episode.read(RunFolder(run).episodes()[1]).observations["wrist"][10]).all()
    (relit / "light3/classifier").rename(relit / ".aside")
    with pytest.raises(InputError, match="light3/classifier: no such folder"):
        command("relight", run, "--frames", relit)
    assert contents(run) == recorded
    (relit / ".aside").rename(relit / "light3/classifier")
    command("relight", run, "--frames", relit)
    assert_relit(run, run)
    assert_relit(run, judge)
    assert recorded.items() < contents(run).items()


def test_later_episodes_are_asked_for_and_added(run, capsys):
    command("relight", run, "--frames", relit_by_a_tool(run))
    record(RunFolder(run), [1], blue=0)
    with pytest.raises(InputError, match=r"`rohil relight '.*my run' --frames RELIT --name folder`"):
        command("finetune", run, "--out", run.parent / "out")
    command("relight", run, "--frames", relit_by_a_tool(run, "later"), "--json")
    printed = capsys.readouterr()
    assert '"frames": 8,' in printed.out
    assert "keeping the 2 episodes" in printed.err
    assert_relit(run, run)


def test_files_as_people_save_them_give_the_same_set(run):
    relit = relit_by_a_tool(run)
    command("relight", run, "--frames", relit, "--name", "plain")
    for path in (relit / CLIP).iterdir():
        Image.open(path).convert("RGBA").save(path.with_name(f"{int(path.stem)}.PNG"))
        path.unlink()
    for path in (relit / "light0").rglob("*.png"):
        cv2.imwrite(str(path), cv2.imread(str(path)).astype(np.uint16) * 257)
    (relit / "light1/000001").rename(relit / "light1/1")
    (relit / "__MACOSX").mkdir()
    for litter in (".DS_Store", "notes.txt", CLIP / "._0.PNG", CLIP / "Thumbs.db"):
        (relit / litter).write_text("litter")
    command("relight", run, "--frames", relit, "--name", "messy")
    for episode in RunFolder(run).episodes():
        plain, messy = (
            [seen["wrist"] for seen in fill(RunFolder(run), ["wrist"], *how, lambda *_: None)[0].variants(episode)]
            for how in (choose_set(RunFolder(run), name)[::-1] for name in ("plain", "messy"))
        )
        np.testing.assert_array_equal(plain, messy)


@pytest.mark.parametrize(
    ("name", "pixels"), [("a.png", np.uint8(100)), ("a.png", np.uint16(100 * 257)), ("a.JPEG", np.uint8(100))]
)
def test_grey_images_keep_their_level(tmp_path, name, pixels):
    Image.fromarray(np.full((8, 8), pixels)).save(tmp_path / name)
    np.testing.assert_array_equal(read_image(tmp_path / name, (8, 8)), np.full((8, 8, 3), 100))


@pytest.mark.parametrize(
    ("spoil", "said"),
    [
        (lambda last: last.unlink(), "wrist: frame 10 is missing; it has 10 .* needs 11"),
        (lambda last: shutil.copy(last, last.with_name("11.png")), "11.png is too many"),
        (lambda last: last.with_name("000000.png").rename(last.with_name("11.png")), "frame 0 is missing"),
        (lambda last: shutil.copy(last, last.with_name("10.jpg")), "10.jpg: 000010.png has the same number"),
        (lambda last: last.rename(last.with_name("frame_10.png")), "frame_10.png: .* number alone"),
        (lambda last: Image.new("RGB", (128, 64)).save(last), "000010.png: 128 × 64 pixels; it should be 64 × 64"),
        (lambda last: Image.new("1", (10_000, 10_000)).save(last), "000010.png: far too many pixels"),
        (lambda last: Image.new("RGBA", (64, 64)).save(last), "000010.png: it has transparent pixels"),
        (lambda last: os.truncate(last, 2**30), "000010.png: larger than the limit"),
        (lambda last: os.truncate(last, 80), "000010.png: not a readable PNG"),
        (lambda last: last.write_text("text"), "000010.png: not a readable PNG"),
        (lambda last: shutil.rmtree(last.parent), "light3/000001: camera wrist is missing"),
        (lambda last: shutil.rmtree(last.parents[1]), "light3: episode 000001 is missing"),
        (lambda last: (last.parents[2] / "7").mkdir(), "light3/7: .* has no such episode"),
        (lambda last: shutil.rmtree(last.parents[2]), "needs 4 to 32 lights, and has 3"),
    ],
)
def test_bad_frames_are_named_before_anything_is_stored(run, spoil, said):
    recorded, relit = contents(run), relit_by_a_tool(run)
    spoil(relit / CLIP / "000010.png")
    with pytest.raises(InputError, match=said):
        command("relight", run, "--frames", relit)
    assert contents(run) == recorded


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ("--relighter jitter --hdri a.exr", "--hdri is not for relighter jitter"),
        ("--relighter jitter --no-depth", "depth is not for relighter jitter"),
        ("--relighter embedded --frames a", "--frames is not for relighter embedded"),
        ("--frames a --lights 4", "--lights is not for relighter folder"),
        ("--frames a --cosmos b", "--cosmos is not for relighter folder"),
        ("--cosmos-offload", "--cosmos-offload is not for relighter embedded"),
        ("--relighter jitter --device cpu", "--device is not for relighter jitter"),
        ("--frames a --device cuda", "--device is not for relighter folder"),
        ("--cosmos . --device cpu", "cosmos runs only on a GPU"),
        ("--cosmos . --device cuda:1", "not a checkout"),
        ("--device gpu", "cpu, cuda or cuda:N"),
        ("--export a --frames b", "drop --frames"),
        ("--export .", "not empty"),
        ("--relighter Folder", "needs --frames"),
        ("--relighter cosmos", "needs --cosmos"),
        ("--cosmos .", "not a checkout"),
        ("--lights 3", "lights is 3"),
    ],
)
def test_options_that_do_not_fit_are_refused(run, monkeypatch, words, said):
    monkeypatch.chdir(run.parent)
    with pytest.raises(InputError, match=said):
        command("relight", run, *words.split())
    assert not RunFolder(run).relit.exists()


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    for name, small in {"SIZE": (160, 88), "CHUNK_FRAMES": 9, "BATCH_CHUNKS": 3}.items():
        monkeypatch.setattr(cosmos, name, small)
    path = tmp_path / "cosmos; $checkout"
    for stage in ("inverse", "forward"):
        (script := path / cosmos.SCRIPT.format(stage)).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(Path(__file__).parents[1] / "rigs/cosmos.py", script)
    return path


def test_cosmos_resumes_with_the_command_that_finetune_names(run, judge, checkout, monkeypatch):
    record(RunFolder(run), [8], blue=0)
    monkeypatch.chdir(run.parent)
    (checkout / "fault").write_text("crash forward 2")
    with pytest.raises(RohilError, match=r"forward renderer ended with status 1 \(CUDA out of memory\)"):
        command("relight", run.name, "--cosmos", checkout.name, "--cosmos-python", sys.executable, "--cosmos-offload")
    name, settings = choose_set(RunFolder(run), None)
    with pytest.raises(InputError) as refusal:
        fill(RunFolder(run), ["wrist"], settings, name, lambda *_: None)
    (checkout / "fault").unlink()
    words = shlex.split(re.search("`rohil (.*)`", str(refusal.value))[1])
    command(*({"CHECKOUT": checkout, "PATH": sys.executable}.get(word, word) for word in words))
    assert (checkout / "calls").read_text().splitlines() == [
        *["inverse 0 1", "forward 0 1", "inverse 2", "forward 2"],
        *["forward 2", "inverse 0 1", "forward 0 1"],
    ]
    assert_relit(run, run)
    assert_relit(run, judge)
    assert not [path for path in (run / "relit/cosmos").iterdir() if path.is_dir()]


def test_a_run_never_says_which_program_runs(run, checkout):
    with pytest.raises(InputError, match="no such program"):
        command("relight", run, "--cosmos", checkout, "--cosmos-python", checkout / "python")
    (checkout / "fault").write_text("skip inverse 0 1")
    with pytest.raises(RohilError, match=r"did not write gbuffer_frames/000000/wrist/0000\.0000\.basecolor\.jpg"):
        command("relight", run, "--cosmos", checkout, "--cosmos-python", sys.executable)
    file = Run.open(run).folder.relit / "cosmos/relighting.yaml"
    assert "/" not in file.read_text()
    with pytest.raises(InputError, match="--cosmos CHECKOUT"):
        command("finetune", run, "--out", run.parent / "out")
    file.write_text(f"{file.read_text()}cosmos: '{checkout}'\n")
    with pytest.raises(InputError, match="unknown key 'cosmos'"):
        command("finetune", run, "--out", run.parent / "out")
    assert (checkout / "calls").read_text() == "inverse 0 1\n"
