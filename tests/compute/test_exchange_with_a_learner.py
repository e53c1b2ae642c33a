"""The courier and the remote learner's desk, joined by a link that does its worst."""

import random
import shutil
from dataclasses import replace

import numpy as np
import pytest

from rohil.remote.courier import Courier
from rohil.remote.desk import Desk
from rohil.remote.link import RemoteLearner
from rohil.remote.messages import Opening
from rohil.remote.outbox import Outbox
from rohil.runs import Run
from rohil.session import layout_of
from rohil_policies.compute import CPU
from rohil_policies.data.episode import Episode
from rohil_policies.data.tensors import pack, read_arrays, unnest, unpack
from rohil_workcell.errors import DeviceError


@pytest.fixture
def ends(trained, tmp_path):
    run = Run.open(shutil.copytree(trained, tmp_path / "run"))
    Outbox(run.path).clear()
    opening = Opening(training=run.settings.training, layout=layout_of(run.task))
    return run, Courier(run.folder, opening, False, print), lambda: Desk(tmp_path / "logs", CPU, print)


@pytest.mark.parametrize("seed", range(3))
def test_each_episode_arrives_once_through_losses_repeats_and_restarts(ends, seed):
    (run, courier, new_desk), rng, sent, desks = ends, random.Random(seed), [], [ends[2]()]

    def wait_until(done):
        for _ in range(5000):
            if done():
                return
            sent.append(courier.request())
            if rng.random() < 0.1 and len(desks) < 4:
                desks.append(new_desk())
            if rng.random() < 0.2:  # A late copy, whose reply nobody waits for.
                desks[-1].answer(rng.choice(sent))
            if rng.random() < 0.8 and (reply := desks[-1].answer(sent[-1])) and rng.random() < 0.8:
                courier.take(reply)
            for _ in range(3):
                desks[-1].work()
        pytest.fail("it never got there")

    episodes = [Episode.read(path) for path in sorted(run.folder.cache.glob("*/*.safetensors"))]
    link, episodes = RemoteLearner(Outbox(run.path), wait_until), [*episodes, episodes[-1]]
    link.add(episodes[0])
    link.forget()
    for episode in episodes:
        link.add(episode)
    link.catch_up()
    desks.append(new_desk())
    courier.take(desks[-1].answer(courier.request()))
    link.save()

    online = [episode for episode in episodes if not episode.demonstration]
    assert courier.last.online_size == sum(episode.valid.sum() for episode in online)
    state = read_arrays(run.folder.learner, "learner")
    assert state["updates"] == link.weights().updates == run.settings.training.recipe.updates_by(sum(map(len, online)))
    np.testing.assert_equal(link.weights().arrays, unnest("average", state))


@pytest.mark.parametrize(("change", "cause"), [(lambda x: x * np.nan, "not finite"), (lambda x: x[None], "do not fit")])
def test_weights_that_are_wrong_never_reach_the_actor(ends, change, cause):
    (run, courier, new_desk), desk = ends, ends[2]()
    courier.take(desk.answer(courier.request()))
    weights = unpack((reply := desk.answer(courier.request())).weights)
    weights["log_temperature"] = np.asarray(change(weights["log_temperature"]))
    with pytest.raises(DeviceError, match=cause):
        courier.take(replace(reply, weights=pack(weights, "weights")))
    assert not Outbox(run.path).weights.exists()
    assert "same rohil" in new_desk().answer(replace(courier.request(), opening="{}")).refusal


def test_a_second_launch_takes_the_learner_and_the_first_is_told(ends):
    (run, first, _), desk = ends, ends[2]()
    second = Courier(run.folder, Opening(training=run.settings.training, layout=layout_of(run.task)), False, print)
    for courier in (first, second):
        courier.take(desk.answer(courier.request()))
    with pytest.raises(DeviceError, match="another launch has taken it"):
        first.take(desk.answer(first.request()))
