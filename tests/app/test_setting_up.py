"""`rohil task` and `rohil classifier`."""

import shutil
from contextlib import nullcontext
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

from rigs.cli import invoke, result_of, rohil, usb_task
from rohil import guiding, labelling
from rohil.arguments import parse_arguments
from rohil.devices import open_workcell
from rohil.plan import make_setup
from rohil.session import make_env
from rohil_policies.classifier import UNLABELLED, cautious_threshold, labels_of
from rohil_policies.data.episode import Episode
from rohil_policies.data.run import RunFolder
from rohil_policies.hil.rollout import rollout
from rohil_workcell.bench import SIMULATED_BENCH, load_bench
from rohil_workcell.errors import InputError
from rohil_workcell.files import write_yaml
from rohil_workcell.pose import Pose
from rohil_workcell.task import load_task


def test_task_move_finds_a_fixture_that_stands_elsewhere(trained, tmp_path):
    bench = tmp_path / "bench.yaml"
    moved = "fixture: {position_m: [0.5, 0.2, 0.05], rpy_deg: [0, 0, 30]}"
    bench.write_text(SIMULATED_BENCH.read_text().replace("fixture: {position_m: [0.5, 0, 0.05]}", moved))
    result = result_of("task", "move", "usb_insertion", "--bench", bench, "--run", trained)
    metres, radians = load_bench(bench).task_frame.pose.distance_to(load_bench(bench).simulation.fixture.pose)
    assert metres < 0.002
    assert np.degrees(radians) < 3
    recorded, _, live = np.hsplit(np.array(Image.open(result["overlay"]), float), 3)
    assert abs(recorded - live).mean() < 20


def test_task_new_needs_no_camera(tmp_path, monkeypatch):
    places = iter([(0, 0, 0.1), (0, 0.01, 0.15), (0.05, 0.04, 0.12), (-0.04, -0.03, 0.2)])
    monkeypatch.setattr(guiding, "open_workcell", lambda *_: nullcontext((SimpleNamespace(task_frame=Pose()), {})))
    monkeypatch.setattr(guiding, "guide", lambda *_: Pose(np.array(next(places))))
    setup = make_setup(parse_arguments(["teleop:=keyboard"]), guiding.blank_task("blind", [], "usb_insertion"))
    assert guiding.new_task(setup, tmp_path / "blind.yaml")["preview"] is None
    assert load_task(tmp_path / "blind.yaml").reward.goal.position_m == (0, 0, 0.1)


def test_task_check_prints_a_file_to_start_from(tmp_path):
    (tmp_path / "mine.yaml").write_text(rohil("task", "check", "table_wiping").stdout)
    assert load_task(tmp_path / "mine.yaml") == load_task("table_wiping")


def test_task_check_refuses_an_unknown_scene_and_needs_none(tmp_path):
    write_yaml(tmp_path / "t.yaml", usb_task(scene="usb_insertoin"))
    with pytest.raises(InputError, match="did you mean usb_insertion"):
        invoke("task", "check", tmp_path / "t.yaml")
    write_yaml(tmp_path / "t.yaml", usb_task(scene=None))
    assert "scene" not in invoke("task", "check", tmp_path / "t.yaml")


def test_task_check_previews_the_crop(tmp_path):
    write_yaml(tmp_path / "t.yaml", usb_task(cameras={"wrist": {"crop": (0.4, 0.78, 0.6, 0.98)}}))
    assert result_of("task", "check", tmp_path / "t.yaml", "--preview", tmp_path / "p.png")["name"] == "usb_insertion"
    red, _, blue = np.array(Image.open(tmp_path / "p.png"))[:, 384:].mean(axis=(0, 1))
    assert blue > 2 * red  # The plug's grip.


@pytest.fixture(scope="module")
def collected(tmp_path_factory):
    folder = tmp_path_factory.mktemp("classifier") / "usb"
    assert result_of("classifier", "collect", folder, "--episodes", 12)["episodes"] == 12
    return folder


def test_frames_just_before_the_press_have_no_label(collected):
    success, failure = (labels_of(Episode.read(path)) for path in RunFolder(collected).episodes()[:2])
    assert success[-17:].tolist() == [0] + [UNLABELLED] * 5 + [1] * 11
    assert not failure.any()


def test_the_threshold_is_above_every_failure():
    assert cautious_threshold(np.array([-5, 2, 6, 8, 9.0]), np.array([0, 0, 1, 1, 1], bool)) == 5
    assert cautious_threshold(np.array([-5, 9, 6, 8, 9.0]), np.array([0, 0, 1, 1, 1], bool)) == 9


def test_a_trained_classifier_rewards_insertion_and_takes_corrections(collected, trained, tmp_path):
    folder, run = shutil.copytree(collected, tmp_path / "usb"), shutil.copytree(trained, tmp_path / "run")
    last = Episode.read(RunFolder(run).episodes()[0])
    RunFolder(run).add(replace(Episode.read(RunFolder(collected).episodes()[1]), demonstration=last.demonstration))
    report = labelling.train(folder, [run], seed=0)
    assert (report["corrections"], report["episodes"], report["held_out_episodes"]) == (1, 13, 3)
    assert report["precision"] > 0.95
    assert report["recall"] > 0.5
    task = usb_task(reward={"source": "classifier", "classifier": folder})
    with open_workcell(make_setup(parse_arguments([]), task)) as (cell, _):
        env = make_env(task, cell)
        for seed in range(3):
            episode = rollout(env, lambda _: np.zeros(6), "demonstrate", seed)
            assert episode.succeeded
            assert episode.record["tool_pose"][-1, 2, 3] < 0.025


def test_labels_of_one_class_are_named_and_the_old_classifier_stays(collected, tmp_path):
    folder = shutil.copytree(collected, tmp_path / "usb")
    (folder / "classifier.safetensors").write_bytes(b"the previous one")
    for path in RunFolder(folder).episodes()[1::2]:
        path.unlink()
    with pytest.raises(InputError, match="6 episodes are labelled success and 0 failure"):
        labelling.train(folder, [], seed=0)
    assert (folder / "classifier.safetensors").read_bytes() == b"the previous one"
