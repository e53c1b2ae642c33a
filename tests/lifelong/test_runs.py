import json
import shutil

import numpy as np
import pytest
import torch

from rigs.chat import chat_server, completion
from rigs.cli import invoke
from rigs.docs import blocks
from rohil.lifelong.environments import open_envs
from rohil.lifelong.record import Asked, Record
from rohil.lifelong.running import learner_of, run_sequence
from rohil.lifelong.sequence import BUILT_IN, load_sequence
from rohil.lifelong.storing import as_column
from rohil.skills.acting import Actions
from rohil_policies.compute import CPU
from rohil_policies.lifelong.methods import METHODS
from rohil_policies.skills.itn import Source, Transfer
from rohil_policies.skills.space import SkillSpace
from rohil_workcell.assembly.jobs import job_named
from rohil_workcell.errors import InputError, RohilError

LEFT = {"name": "left", "env": "rigs.toys:SortLeft-v0", "description": "Sort <b>them</b> leftwards."}
RIGHT = {"name": "right", "env": "rigs.toys:SortRight-v0", "description": "Sort them rightwards."}
SMALL = {"steps": 2560, "envs": 8, "unroll": 4, "batch": 8, "updates": 2, "episodes": 120, "width": 16}
SMALL |= {"learning_rate": 0.01, "evaluations": 1, "replay_mb": 0.02, "entropy_weight": 0.3}
SMALL |= {"retention": 2, "rehearsed": 4}  # The two tasks want opposite things of states that look alike.


@pytest.fixture
def lifelong(tmp_path):
    def run(*words, tasks=(LEFT, RIGHT), run="run", **training):
        content = {"name": "toys", "tasks": tasks, "training": SMALL | training}
        (file := tmp_path / "sequence.yaml").write_text(json.dumps(content))
        return invoke("lifelong", file, "--run", tmp_path / run, *words)

    return run


def test_sequential_training_forgets_and_sdw_does_not(lifelong, tmp_path):
    plain, kept = (lifelong("--method", method, run=method) for method in ("sequential", "sdw"))
    assert plain["best"]["left"] > 0.85 > 0.6 > plain["scores"]["left"]
    assert min(kept["scores"].values()) > 0.85
    assert plain["F"] > 0.4 > 0.1 > kept["F"]
    assert kept["replay_mb"] <= 0.02
    invoke("report", tmp_path / "sequential", tmp_path / "sdw", "--out", page := tmp_path / "both.html")
    assert page.read_text().count('class="chart"') == 2
    assert all(word in page.read_text() for word in ("sequential, seed 0", "Similarity", "consistency"))


@pytest.mark.parametrize("method", sorted(set(METHODS) - {"sdw-direct"}))
def test_every_method_learns_and_resumes_as_if_it_had_never_stopped(method, lifelong, tmp_path):
    whole = lifelong("--method", method, "--rounds", 2, steps=640)
    assert whole["best"]["left"] > 0.8

    def interrupt(stage, done, _total):
        if stage.startswith("3/4") and done == 3:
            raise KeyboardInterrupt

    asked = Asked.model_validate_json((tmp_path / "run/lifelong.json").read_text())
    with pytest.raises(KeyboardInterrupt):
        run_sequence(tmp_path / "cut", asked, interrupt)
    assert len(Record.open(tmp_path / "cut").history.turns) == 2
    lifelong("--method", method, "--rounds", 2, steps=640, run="cut")
    np.testing.assert_equal(*(Record.open(tmp_path / name).learner_arrays() for name in ("run", "cut")))


@pytest.mark.parametrize("method", ["pnc", "sane", "clear", "ewc"])
def test_a_baseline_learns_the_second_task_too(method, lifelong):
    assert min(lifelong("--method", method, "--set", "ewc_weight=0.01")["best"].values()) > 0.8


def test_a_task_is_added_later_without_the_old_ones_environment(lifelong, tmp_path):
    lifelong(tasks=[RIGHT], run="first", learning_rate=0.003, entropy_weight=0.1)
    later = lifelong("--from", tmp_path / "first", tasks=[LEFT])
    assert list(later["scores"]) == ["left"]
    assert later["scores"]["left"] > 0.85
    record = Record.open(tmp_path / "run")
    seen = torch.tensor([[[1, 0.5], [-1, 0.5]]])
    chances = learner_of(record, CPU, record).network(seen, torch.tensor([0])).policy.numbers.exp()[0]
    assert min(chances[0, 1], chances[1, 0]) > 0.85
    with pytest.raises(InputError, match="made with width 16, not 32"):
        lifelong("--from", tmp_path / "first", run="wider", width=32)
    shutil.rmtree(tmp_path / "first")
    assert lifelong("--from", tmp_path / "first", tasks=[LEFT]) == later


def test_a_model_writes_the_functions_once_and_is_told_what_is_out_of_range(lifelong, tmp_path):
    replies = [
        'def similarity():\n    return {"near": 2 * dot(now_text, before_text)}',
        'def similarity():\n    return {"near": min(now_actions, before_actions) / max(now_actions, before_actions)}',
        'def weights(near):\n    return {"buffer": near, "replay": near / 2, "consistency": 1}',
    ]
    with chat_server(list(map(completion, replies))) as (url, requests):
        for _ in range(2):
            lifelong("--server", url, "--model", "any", steps=32)
    assert len(requests) == 3
    assert "'near' comes to 2" in requests[1][1]["messages"][-1]["content"]
    assert Record.open(tmp_path / "run").history.turns[1].weights == pytest.approx((2 / 3, 1 / 3, 1))
    assert (tmp_path / "run/weights.py").read_text().strip() == replies[2]


def test_a_model_may_assign_the_weights_itself(lifelong, tmp_path):
    reply = completion('def weights():\n    return {"buffer": 0.25, "replay": 1, "consistency": 0}')
    with chat_server([reply]) as (url, _):
        lifelong("--method", "sdw-direct", "--server", url, "--model", "any", steps=64)
    assert Record.open(tmp_path / "run").history.turns[1].weights == (0.25, 1, 0)


@pytest.mark.parametrize(
    ("task", "cause"),
    [
        ({"env": "Pendulum-v1"}, "left sees vector of 2 and chooses among 2 actions, but right .* acts with 1"),
        ({"env": "Nothing-v0"}, "task right: cannot make 'Nothing-v0'"),
        ({"env": "assembly/gear_pick"}, "task right: unknown part 'gear'"),
        ({"evaluated_on": "CartPole-v1"}, "where it is evaluated"),
        ({"name": "left"}, "two tasks are named left"),
    ],
)
def test_a_bad_task_is_named_before_anything_is_written(task, cause, lifelong, tmp_path):
    with pytest.raises(InputError, match=cause):
        lifelong(tasks=[LEFT, RIGHT | task])
    assert not (tmp_path / "run").exists()


def test_a_function_out_of_range_is_named_before_training_and_a_run_keeps_its_settings(lifelong, tmp_path):
    source = '\ufeffdef weights():\r\n    return {"buffer": 1 + goal, "replay": 0.5, "consistency": 1}\r\n'
    (tmp_path / "weights.py").write_text(source)
    with pytest.raises(InputError, match=r"weights.py: line 2: 'buffer' comes to 2"):
        lifelong("--functions", tmp_path)
    assert not (tmp_path / "run/state.safetensors").exists()
    (tmp_path / "weights.py").write_text(source.replace("1 + goal", "0.125"))
    (tmp_path / "run/weights.py").write_text("left by a run that was asked otherwise")
    lifelong("--functions", tmp_path, steps=32)
    assert Record.open(tmp_path / "run").history.turns[1].weights.buffer == 0.125
    with pytest.raises(InputError, match=r"made with another sequence\.training\.steps"):
        lifelong(steps=64)


@pytest.mark.parametrize("name", [path.stem for path in sorted(BUILT_IN.glob("*.yaml"))])
def test_built_in_sequences_have_both_scales_and_real_environments(name):
    sequence = load_sequence(name.upper())
    assert sequence.paper_training.steps >= 50 * sequence.training.steps
    for task in sequence.tasks:
        for env in {task.env, task.evaluated_on or task.env}:
            envs = open_envs(task, env, 1)
            first, again = (envs.reset(seed=1)[0].copy() for _ in range(2))
            envs.close()
            np.testing.assert_array_equal(first, again)


@pytest.mark.parametrize(("env", "least"), [("MiniHack-Room-5x5-v0", 0.9), ("ALE/Freeway-v5", 0)])
def test_symbols_and_pictures_are_trained_on(env, least, lifelong, monkeypatch):
    monkeypatch.setattr("rohil.lifelong.environments.MAX_EPISODE_STEPS", 8)
    tasks, steps = [LEFT | {"env": env}], 4000 if least else 16
    result = lifelong(
        "--method",
        "clear",
        tasks=tasks,
        steps=steps,
        envs=2 + 2 * bool(least),
        episodes=2,
        replay_mb=1,
        learning_rate=2e-3,
        entropy_weight=0,
    )
    assert result["scores"]["left"] >= least
    assert 0 < result["replay_mb"] <= 1


def test_an_assembly_policy_is_stored_and_served_like_any_skill(tmp_path, monkeypatch):
    monkeypatch.setattr("rohil.skills.practice.EXPERIENCE_STEPS", 500)
    monkeypatch.setattr("rohil_policies.skills.initiation.UPDATES", 10)
    sequence = load_sequence("assembly").model_dump(mode="json", exclude_none=True)
    sequence["tasks"] = [sequence["tasks"][3] | {"effort": 1}, sequence["tasks"][0] | {"effort": 0.01}]
    sequence["training"] |= {"steps": 14_000, "episodes": 4}
    (file := tmp_path / "two.yaml").write_text(json.dumps(sequence))
    with pytest.raises(RohilError, match="kept_nut_pick succeeded in under 90 %"):
        invoke("lifelong", file, "--run", tmp_path / "run", "--store", "kept", "--space", tmp_path / "space")
    space, record = SkillSpace(tmp_path / "space"), Record.open(tmp_path / "run")
    assert space.get("kept_peg_insert").success_rate >= 0.9
    assert "kept_nut_pick" not in space

    network, seen = learner_of(record, CPU, record).network, torch.randn(5, 28)
    reading, column = network(seen[None], torch.tensor([0])), as_column(network, 0, job_named("peg_insert"))
    torch.testing.assert_close(column(seen).value[:, 0], reading.value[0])
    shutil.rmtree(tmp_path / "run")
    served = Actions(space)("kept_peg_insert", seen[0].numpy())
    np.testing.assert_allclose(served, reading.policy.numbers[0, 0, :5].clamp(-1, 1).detach(), atol=1e-5)
    assert Transfer(28, [Source(column)]).act(seen.numpy()).shape == (5, 5)


def test_the_manuals_sequences_load(tmp_path):
    for text in blocks("lifelong.md", "yaml"):
        (file := tmp_path / "mine.yaml").write_text(text)
        for task in load_sequence(str(file)).tasks:
            assert open_envs(task, task.env, 1).reset(seed=0)[0].ndim == 2
