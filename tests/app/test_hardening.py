"""`rohil relight` and `rohil finetune`, on a small run that the simulator recorded."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest

from rigs.cli import new_run, result_of, usb_task
from rigs.stored_runs import episode
from rohil import labelling, offline
from rohil.arguments import Arguments
from rohil.hardening import Hardening, harden
from rohil.plan import CLASSIFIER_FILE, make_plan, make_setup, recipe_for
from rohil.policy import load_policy
from rohil.pretraining import pretrain
from rohil.relighting import Relighting, relight
from rohil.report.page import write_report
from rohil.runs import Run, RunSettings
from rohil.session import layout_of
from rohil_policies.classifier import Classifier
from rohil_policies.data.episode import Episode
from rohil_policies.data.run import RunFolder
from rohil_policies.hil.recipes import RECIPES, Training
from rohil_workcell.bench import load_bench
from rohil_workcell.errors import InputError
from rohil_workcell.files import write_yaml
from rohil_workcell.task import Reward, load_task


def quietly(*_):
    pass


def recorded(path):
    files = (file for file in path.rglob("*") if file.is_file())
    return {file: file.read_bytes() for file in files if "relit" not in file.relative_to(path).parts}


@pytest.fixture
def run(trained, tmp_path):
    return shutil.copytree(trained, tmp_path / "run")


def test_the_command_makes_a_run_that_minds_light_less_and_leaves_the_source_alone(run, tmp_path):
    before, out = recorded(run), tmp_path / "hardened"
    result = result_of("finetune", run, "--out", out, "--updates", 150)
    assert result["updates"] == 150
    assert result["light_sensitivity"] < 0.7 * result["light_sensitivity_before"]
    assert recorded(run) == before
    assert relight(Run.open(run), Relighting(), None, quietly)["frames"] == 0
    assert offline.train(make_plan(Arguments(run=out, steps=2)))["steps"] == 2
    write_report([run, out], tmp_path / "page.html")
    assert f"{result['light_sensitivity']:.3f}" in (tmp_path / "page.html").read_text()
    assert json.loads((out / "finetune.json").read_text())["held_out"]


def test_relighting_resumes_and_keeps_its_options(run):
    def cancel(_stage, done, _total):
        if done == 1:
            raise KeyboardInterrupt

    source, jitter = Run.open(run), Relighting(relighter="jitter")
    with pytest.raises(KeyboardInterrupt):
        relight(source, jitter, None, cancel)
    (run / "relit/jitter/000001.safetensors").unlink(missing_ok=True)
    first = (run / "relit/jitter/000000.safetensors").stat().st_mtime_ns
    assert relight(source, jitter, None, quietly)["frames"] > 0
    assert (run / "relit/jitter/000000.safetensors").stat().st_mtime_ns == first
    assert len(list(run.glob("relit/jitter/*.safetensors"))) == len(source.folder.episodes())
    with pytest.raises(InputError, match="other options"):
        relight(source, Relighting(relighter="jitter", lights=5), None, quietly)
    relight(source, jitter, "second", quietly)
    with pytest.raises(InputError, match="--relit jitter or second"):
        harden(Hardening(run=run, out=run.with_name("out")), quietly)


def without_demonstrations(run):
    for path in RunFolder(run).episodes()[:2]:
        path.unlink()


def cut_short(run):
    path = RunFolder(run).episodes()[1]
    path.write_bytes(path.read_bytes()[:5000])


def short_of_frames(run):
    whole = Episode.read(path := RunFolder(run).episodes()[0])
    replace(whole, observations=whole.observations | {"wrist": whole.observations["wrist"][:3]}).write(path)


@pytest.mark.parametrize(
    ("spoil", "asked", "said"),
    [
        (without_demonstrations, {}, "no demonstrations"),
        (cut_short, {}, "000001.safetensors: unreadable"),
        (short_of_frames, {}, "000000.safetensors: damaged episode"),
        (quietly, {"out": "run"}, "it is the source run"),
        (quietly, {"out": "run/checkpoints/new"}, "inside it"),
        (quietly, {"checkpoint": 7}, "unknown checkpoint"),
        (quietly, {"recipe": "rohill"}, "did you mean rohil"),
        (quietly, {"relit": "cosmos"}, "unknown relit set"),
    ],
)
def test_bad_input_is_named_and_changes_nothing(run, tmp_path, spoil, asked, said):
    spoil(run)
    before = recorded(tmp_path)
    with pytest.raises(InputError, match=said):
        harden(Hardening(run=run, **asked | {"out": tmp_path / asked.get("out", "out")}), quietly)
    assert recorded(tmp_path) == before


def test_an_unreadable_hdri_is_named_before_anything_is_stored(run, tmp_path):
    (tmp_path / "lab.exr").write_bytes(b"not a picture")
    with pytest.raises(InputError, match=r"lab\.exr"):
        relight(Run.open(run), Relighting(hdris=(tmp_path / "lab.exr",)), None, quietly)
    assert not list(run.glob("relit/*/*"))


def test_the_classifier_is_hardened_too_and_the_new_run_uses_it(tmp_path):
    task, labels = usb_task(cameras={"wrist": {"size": 64}}, demonstrations=2), tmp_path / "labels"
    labelling.collect(make_setup(Arguments(), task), labels, 10)
    labelling.train(labels, [], 0)
    source = new_run(tmp_path / "run", task)
    offline.train(make_plan(Arguments(run=source, steps=0)))
    write_yaml(source / "task.yaml", task.model_copy(update={"reward": Reward(source="classifier", classifier=labels)}))
    before = recorded(labels)
    result = harden(Hardening(run=source, out=tmp_path / "out", updates=5), quietly)
    assert recorded(labels) == before
    assert result["classifier_precision"] > 0.9
    carried = (tmp_path / "out").rename(tmp_path / "carried")
    assert make_plan(Arguments(run=carried, mode="deploy")).task.reward.classifier == carried / "classifier"

    labelling.collect(make_setup(Arguments(lighting="spot_amber", shift=0.6, seed=5), task), tmp_path / "lit", 1)
    success = Episode.read(RunFolder(tmp_path / "lit").episodes()[0]).observations
    judge = Classifier.read(carried / "classifier" / CLASSIFIER_FILE, layout_of(task))
    said = judge.logits(judge.featurizer(success)) > judge.threshold
    assert said[-10:].any()
    assert not said[:10].any()


@pytest.mark.parametrize("recipe", ["default", "hil-serl"])
def test_two_cameras_and_a_gripper_with_nothing_recorded_beside_them(tmp_path, recipe):
    task, rng = usb_task(cameras={"wrist": {"size": 64}, "side": {"size": 96}}, gripper=True), np.random.default_rng(0)
    training = Training(seed=0, recipe=RECIPES[recipe].model_copy(update={"pretraining_updates": 2, "batch_size": 16}))
    run = Run(tmp_path / "run", RunSettings(robot="real", recipe=recipe, training=training), task, load_bench(None))
    run.create()
    folder = run.folder
    for _ in range(3):
        seen = {
            name: rng.integers(256, size=(4, v.size, v.size, 3), dtype=np.uint8) for name, v in task.cameras.items()
        }
        seen["state"] = rng.normal(size=(4, 19)).astype(np.float32)
        shown = episode(3, operator_steps=3, demonstration=True)
        folder.add(replace(shown, observations=seen, action=np.float32(rng.integers(-1, 2, (3, 7)))))
    pretrain(run)
    result = harden(Hardening(run=run.path, out=tmp_path / "out", updates=10), quietly)
    assert 0 <= result["changed_grips"] <= 1
    assert load_policy(tmp_path / "out")({name: array[0] for name, array in seen.items()}).shape == (7,)


def test_a_task_that_ends_anywhere_gets_keypoints_and_no_goal():
    recipe = recipe_for(load_task("table_wiping"), "default")
    assert recipe.keypoints
    assert not (recipe.focus or recipe.outcome_weight)
    assert not recipe_for(load_task("circuit_breaker"), "default").keypoints
