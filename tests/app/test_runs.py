"""Launch arguments and run folders."""

import shutil

import av
import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

from rigs.cli import new_run, result_of, rohil, usb_task
from rohil import offline, session
from rohil.arguments import parse_arguments
from rohil.devices import open_workcell
from rohil.plan import Plan, make_plan
from rohil.runs import Run
from rohil_policies.data.episode import Episode
from rohil_policies.data.run import RunFolder
from rohil_policies.data.tensors import read_arrays
from rohil_sim.mujoco.world import MujocoWorld
from rohil_workcell.errors import InputError
from rohil_workcell.files import write_yaml


def plan(*words):
    return make_plan(parse_arguments(words))


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*.*") if path.is_file() and path.suffix != ".lock"}


@pytest.fixture
def run(trained, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return shutil.copytree(trained, tmp_path / "run")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("robt:=sim", "unknown key 'robt' (did you mean robot?); valid: address, peer, keystore, device, robot, sim"),
        ("robot:=simm", "robot is 'simm'; it should be 'sim' or 'real'"),
        ("device:=gpu", "device: 'gpu' should be cpu, cuda or cuda:N"),
        ("steps=5", "not of the form name:=value"),
        ("steps:=-1", "steps is -1"),
        ("seed:=1 seed:=2", "seed is given twice"),
        ("task:=usb", "unknown task 'usb'; valid: circuit_breaker, ram_insertion, table_wiping, usb_insertion"),
        ("task:=missing.yaml", "missing.yaml: No such file"),
        ("task:=~tasks/a.yaml", "No such file"),
        ("bench:=~benches/a.yaml", "No such file"),
        ("recipe:=best", "valid: hil-serl, default"),
        ("teleop:=none", "demonstrations are still to be recorded"),
        ("robot:=real", "robot_ip is missing"),
        ("robot:=real robot_ip:=127.0.0.1", "bench is missing"),
        ("robot:=real robot_ip:=127.0.0.1 teleop:=scripted", "a real robot needs a person"),
        ("robot:=real robot_ip:=127.0.0.1 teleop:=none", "a real robot needs a person"),
        ("robot:=real robot_ip:=127.0.0.1 bench:=run/bench.yaml", "cameras.wrist.serial is missing"),
        ("robot_ip:=127.0.0.1", "robot is sim"),
        ("mode:=deploy", "takes its policy from run"),
        ("mode:=eval run:=nowhere", "not a run folder"),
        ("mode:=eval run:=run checkpoint:=7", "unknown checkpoint 7; valid: 0, 60"),
        ("run:=run/episodes", "not a run folder, and not empty"),
        ("run:=run seed:=3", "made with seed 0, not 3"),
        ("run:=run recipe:=hil-serl", "made with recipe default"),
        ("run:=run checkpoint:=0 steps:=60", "steps above the 60 done"),
        ("checkpoint:=0", "the run is new"),
        ("from:=run checkpoint:=7", "unknown checkpoint"),
    ],
)
def test_a_wrong_argument_is_named_and_nothing_is_made_or_changed(run, words, cause):
    before = contents(run.parent)
    with pytest.raises(InputError) as refusal:
        plan(*words.split())
    assert cause in str(refusal.value)
    assert contents(run.parent) == before
    assert list(run.parent.iterdir()) == [run]


def test_the_command_prints_a_refusal_as_one_line(run):
    done = rohil("hil", "robot:=reel")
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1)


@pytest.mark.parametrize(
    "change",
    [
        {"cameras": {"wrist": {"crop": (0, 0, 0.5, 0.5)}}},
        {"cameras": {}},
        {"action_scale": {"translation_m": 0.02}},
        {"control_hz": 20},
    ],
)
def test_a_checkpoint_refuses_a_task_that_it_was_not_trained_for(run, change):
    write_yaml(run.parent / "other.yaml", usb_task(**change))
    with pytest.raises(InputError, match=f"made with {next(iter(change))}"):
        plan("mode:=deploy", "run:=run", "task:=other.yaml")


def test_a_tightened_task_stays_in_force_and_the_old_one_is_kept(run):
    write_yaml(run.parent / "gentle.yaml", usb_task(safety={"max_force_n": 25}))
    plan("run:=run", "task:=gentle.yaml")
    assert plan("run:=run").task.safety.max_force_n == 25
    assert "max_force_n: 40" in next((run / "history").iterdir()).read_text()


def test_a_plan_survives_the_trip_to_the_nodes(run):
    made = plan("robot:=SIM", "steps:=1e3")
    assert Plan.model_validate_json(made.model_dump_json()) == made
    assert (made.steps, made.run.parent) == (1000, run.parent / "runs")


@pytest.mark.parametrize(
    "file", ["episodes/000001.safetensors", "learner.safetensors", "features.safetensors", "run.yaml"]
)
def test_a_damaged_file_is_named_before_anything_starts(run, file):
    (run / file).write_bytes((run / file).read_bytes()[:40])
    with pytest.raises(InputError, match=file):
        plan("run:=run")


def test_a_newer_format_is_refused(run):
    path = RunFolder(run).episodes()[0]
    save_file(load_file(path), path, {"format": "rohil.episode", "version": "2"})
    with pytest.raises(InputError, match="needs a newer rohil"):
        Episode.read(path)


def test_an_episode_keeps_what_relighting_needs(trained):
    episode = Episode.read(RunFolder(trained).episodes()[-1])
    for name in ("depth", "intrinsics", "pose", "exposure_us", "time"):
        assert len(episode.record[f"wrist.{name}"]) == len(episode) + 1
    np.testing.assert_allclose(np.diff(episode.record["time"]), 0.1)
    own = ~episode.operator
    np.testing.assert_allclose(episode.action[own], episode.policy_action[own])


def test_training_is_reproducible_and_a_lost_cache_is_rebuilt(run):
    again = new_run(run.with_name("again"))
    offline.train(plan("run:=again", "steps:=60"))
    np.testing.assert_equal(*(load_file(RunFolder(each).checkpoint()) for each in (run, again)))
    (cached,) = (again / "cache").glob("*/000002.safetensors")
    features = Episode.read(cached).observations["pixels"]
    cached.write_bytes(b"damaged")
    assert offline.train(plan("run:=again", "steps:=70"))["updates"] == 160
    np.testing.assert_allclose(Episode.read(cached).observations["pixels"], features, atol=0.01)


def test_a_new_run_starts_from_anothers_policy_and_episodes(run):
    before = contents(run)
    result = offline.train(plan("from:=run", "run:=next", "checkpoint:=0", "steps:=10", "seed:=5"))
    assert (result["demonstrations"], result["steps"], result["updates"]) == (2, 10, 40)
    following = Run.open(run.with_name("next")).folder
    assert len(following.episodes()) == len(RunFolder(run).episodes()) + 1
    np.testing.assert_equal(*(read_arrays(each.checkpoint(0), "checkpoint") for each in (following, RunFolder(run))))
    assert contents(run) == before
    learned = following.learner.read_bytes()
    plan("from:=run", "run:=next", "checkpoint:=0", "steps:=20", "seed:=5")
    assert following.learner.read_bytes() == learned


def test_a_roll_back_acts_with_the_older_policy_and_deletes_nothing(run):
    folder, before = RunFolder(run), contents(run / "checkpoints")
    rolled = plan("run:=run", "checkpoint:=0", "steps:=65")
    assert folder.checkpoint().read_bytes() == folder.checkpoint(0).read_bytes()
    name = "actor.net.0.weight"
    assert np.array_equal(
        load_file(folder.learner)[f"average/{name}"], load_file(folder.checkpoint(0))[f"agent/{name}"]
    )
    assert offline.train(rolled)["updates"] == 150
    assert before.items() < contents(run / "checkpoints").items()


def test_eval_prints_one_json_object_and_films(run):
    write_yaml(run.parent / "short.yaml", usb_task(episode_steps=15))
    result = result_of("eval", run, "--task", "short.yaml", "--episodes", 2)
    assert result["episodes"] == 2
    assert result["success_interval"][0] <= result["success_rate"] <= result["success_interval"][1]
    with av.open(result["video"]) as video:
        assert len(list(video.decode(video=0))) > 20


def test_with_nobody_at_the_button_the_simulator_judges(run, monkeypatch):
    write_yaml(run.parent / "button.yaml", usb_task(reward={"source": "button"}))
    monkeypatch.setattr(MujocoWorld, "succeeded", lambda _: True)
    unattended = plan("mode:=eval", "run:=run", "task:=button.yaml", "episodes:=1")
    with open_workcell(unattended) as (cell, _):
        assert session.evaluate(unattended, cell)["success_rate"] == 1


def test_markers_without_a_calibration_are_refused(run):
    (run.parent / "b.yaml").write_text(
        (run / "bench.yaml").read_text().replace("markers: {}", "markers: {nut: {id: 1, size_m: 0.02}}", 1)
    )
    with pytest.raises(InputError, match="markers need a camera with a calibration"):
        plan("bench:=b.yaml")


def test_a_blind_run_records_no_pictures(run):
    write_yaml(run.parent / "few.yaml", usb_task(demonstrations=1))
    result = result_of("train", "--task", "few.yaml", "--run", "blind", "--blind", "--steps", 5, "--recipe", "hil-serl")
    assert (result["steps"], result["updates"]) == (5, 10)
    assert list(Episode.read(RunFolder(run.with_name("blind")).episodes()[0]).observations) == ["state"]
