import gymnasium as gym
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from rohil_policies import compute
from rohil_policies.data.episode import Episode
from rohil_policies.data.run import RunFolder
from rohil_policies.hil import features
from rohil_policies.hil.actor import Actor
from rohil_policies.hil.evaluation import Trial, summarise
from rohil_policies.hil.features import Featurizer, Layout
from rohil_policies.hil.learner import Learner
from rohil_policies.hil.networks import SpatialEmbeddings, squashed_sample
from rohil_policies.hil.policy import Policy
from rohil_policies.hil.recipes import RECIPES, Training
from rohil_policies.hil.replay import Replay, n_step_returns
from rohil_policies.hil.rollout import rollout
from rohil_policies.hil.sac import Sac

SMALL = {"width": 32, "batch_size": 64}
BLIND = Layout((), 1, 1, gripper=False)


def episode(operator, *, ends="success", demonstration=False, valid=None, layout=BLIND, **changes):
    """Its state counts the steps."""
    count, rng = len(operator), np.random.default_rng(0)
    last = np.arange(count) == count - 1
    pictures = {name: rng.integers(256, size=(count + 1, 64, 64, 3), dtype=np.uint8) for name in layout.cameras}
    fields = {
        "action": np.full((count, 1 + layout.gripper), 0.25, np.float32),
        "policy_action": np.full((count, 1 + layout.gripper), -1, np.float32),
        "operator": np.array(operator, bool),
        "valid": np.array(valid or [True] * count, bool),
        "reward": (last & (ends == "success")).astype(np.float32),
        "gripper_penalty": np.zeros(count, np.float32),
        "terminated": last & (ends != "time-out"),
        "truncated": last & (ends == "time-out"),
        "demonstration": np.array(demonstration),
        "observations": {"state": np.arange(count + 1, dtype=np.float32)[:, None], **pictures},
    }
    return Episode(**fields | changes)


def replay_of(recipe, *episodes, layout=BLIND):
    replay = Replay(recipe, np.random.default_rng(0))
    for each in episodes:
        replay.add(Featurizer(recipe, layout, {}).encode(each))
    return replay


def test_returns_worked_by_hand():
    returns, spans, discounts = n_step_returns(episode([0, 0, 1, 1, 1, 1]), 0.5, 3)
    assert spans.tolist() == [2, 1, 3, 3, 2, 1]
    assert returns.tolist() == [0, 0, 0, 0.25, 0.5, 1]
    assert discounts.tolist() == [0.25, 0.5, 0.125, 0, 0, 0]


@given(st.lists(st.tuples(st.booleans(), st.booleans()), min_size=1, max_size=12), st.integers(1, 5))
def test_a_return_bootstraps_at_a_time_out_and_never_crosses_a_hand_over_or_pause(steps, length):
    operator, valid = zip(*steps, strict=True)
    _, spans, discounts = n_step_returns(episode(operator, valid=valid, ends="time-out"), 0.9, length)
    assert (discounts > 0).all()
    for start, span in enumerate(spans):
        assert len(set(operator[start : start + span])) == 1
        assert all(valid[start + 1 : start + span])


def test_an_intervention_lands_in_both_buffers_with_the_executed_action():
    recipe = RECIPES["hil-serl"]
    replay = replay_of(recipe, episode([0, 1, 0, 0, 1, 0], valid=[1, 1, 1, 0, 1, 1]))
    batch = replay.sample()
    online, demonstrations = batch.state[:, 0].chunk(2)
    assert set(online.tolist()) == {0, 1, 2, 4, 5}
    assert set(demonstrations.tolist()) == {1, 4}
    assert (batch.next_state == batch.state + 1).all()  # Not the start of the next intervention.
    assert (batch.action == 0.25).all()


def test_demonstrations_stay_out_of_the_online_buffer():
    replay = replay_of(RECIPES["hil-serl"], episode([1] * 4, demonstration=True), episode([0, 0]))
    assert (len(replay.online), len(replay.demonstrations)) == (2, 4)


def test_a_policy_acts_alike_on_processors_with_and_without_bfloat16(monkeypatch):
    torch.manual_seed(0)
    recipe, layout = RECIPES["default"], Layout(("left", "right"), 1, 1, gripper=False)
    shown = episode([1] * 5, demonstration=True, layout=layout)
    policy, embeddings = Policy(Featurizer.fit(recipe, layout, [shown])), []
    for has_it in (False, True):
        monkeypatch.setattr(compute, "_has_bfloat16", lambda has_it=has_it: has_it)
        seen = policy.featurizer(shown.observations)
        embeddings.append(policy.agent.encoder(*map(torch.from_numpy, (seen["state"], seen["pixels"]))))
    assert 0 < (embeddings[0] - embeddings[1]).std() < 0.1 * embeddings[0].std(dim=0).mean()


def test_one_observation_has_the_features_that_it_has_in_an_episode():
    layout = Layout(("left", "right"), 1, 1, gripper=False)
    featurizer, film = Featurizer(RECIPES["hil-serl"], layout, {}), episode([1], layout=layout).observations
    alone = featurizer.cells({name: array[:1] for name, array in film.items()})
    np.testing.assert_allclose(alone, featurizer.cells(film)[:1], atol=1e-3)


def test_relevance_favours_what_changes_on_the_way_and_repeats_at_the_goal():
    rng = np.random.default_rng(0)
    # The socket, clutter, and the gripper's own finger.
    way, goal = (rng.normal(size=(200, 3, 4)) * np.array(std)[:, None] for std in ((1, 1, 0.01), (0.1, 1, 0.01)))
    socket, clutter, finger = features.relevance(way, goal)
    assert socket > 100 * clutter > finger


def test_the_squashed_log_probability_matches_torch():
    torch.manual_seed(0)
    mean, std = torch.randn(50, 3, dtype=torch.float64), torch.rand(50, 3, dtype=torch.float64) + 0.1
    action, log_probability = squashed_sample(mean, std)
    gaussian = torch.distributions.Normal(mean, std)
    reference = torch.distributions.TransformedDistribution(gaussian, torch.distributions.TanhTransform())
    torch.testing.assert_close(log_probability, reference.log_prob(action).sum(dim=1))


@pytest.mark.parametrize("name", ["default", "hil-serl"])
def test_two_cameras_both_learn_and_the_trunk_never_runs_in_an_update(name, monkeypatch):
    recipe, layout = RECIPES[name].model_copy(update=SMALL), Layout(("left", "right"), 1, 1, gripper=False)
    shown = episode([1] * 5, demonstration=True, layout=layout)
    replay, sac = Replay(recipe, np.random.default_rng(0)), Sac(recipe, layout)
    encoded = Featurizer.fit(recipe, layout, [shown]).encode(shown)
    assert encoded.observations["pixels"].shape[:3] == (6, max(recipe.shifts, 1), 2)
    replay.add(encoded)
    monkeypatch.delattr(features, "resnet18")
    sac.update(replay.sample())
    assert all(weight.grad.abs().sum() > 0 for weight in sac.agent.encoder.parameters())


def test_in_the_published_recipe_only_the_critic_trains_the_encoder():
    recipe = RECIPES["hil-serl"].model_copy(update=SMALL)
    sac, batch = Sac(recipe, BLIND), replay_of(recipe, episode([1, 1])).sample()
    sum(sac.actor_losses(batch, sac.agent.encoder(batch.state, batch.pixels)).values()).backward()
    trained = {name.split(".")[0] for name, weight in sac.agent.named_parameters() if weight.grad is not None}
    assert trained == {"actor", "log_temperature"}


def test_spatial_embeddings_weigh_each_channels_cells_in_the_order_that_checkpoints_hold():
    torch.manual_seed(0)
    head, grid = SpatialEmbeddings(cells=4, channels=3, count=2), torch.randn(5, 4, 3)
    torch.testing.assert_close(head(grid), torch.einsum("bpc,cpe->bce", grid, head.weight).flatten(1))


def test_the_gripper_penalty_reaches_the_grip_critic():
    torch.manual_seed(0)
    recipe, layout = RECIPES["default"].model_copy(update=SMALL), Layout((), 1, 1, gripper=True)
    tries = [
        episode(
            [0],
            ends="failure",
            layout=layout,
            action=np.float32([[0, grip]]),
            gripper_penalty=np.float32([-0.02 * abs(grip)]),
        )
        for grip in (-1, 0, 1)
    ]
    sac, replay = Sac(recipe, layout), replay_of(recipe, *tries, layout=layout)
    for _ in range(200):
        sac.update(batch := replay.sample())
    values = sac.agent.grip_critic(sac.agent.encoder(batch.state, batch.pixels))[0]
    assert values.tolist() == pytest.approx([-0.02, 0, -0.02], abs=0.004)


def test_the_one_grip_of_a_demonstration_is_copied_where_it_was_shown():
    torch.manual_seed(0)
    recipe, layout = RECIPES["default"].model_copy(update=SMALL), Layout((), 1, 1, gripper=True)
    grips = [0, 0, 0, 1, 0, 0]
    shown = episode([1] * 6, demonstration=True, layout=layout, action=np.float32([[0.25, grip] for grip in grips]))
    sac, replay = Sac(recipe, layout), replay_of(recipe, shown, layout=layout)
    for _ in range(200):
        sac.update(replay.sample())
    assert sac.agent.act(torch.arange(6.0)[:, None], torch.empty(6, 0), explore=False)[:, -1].tolist() == grips


def test_a_restored_learner_continues_exactly():
    recipe = RECIPES["default"].model_copy(update=SMALL)
    batch, first, second = replay_of(recipe, episode([1, 1, 0])).sample(), Sac(recipe, BLIND), Sac(recipe, BLIND)
    first.update(batch)
    second.restore(first.to_arrays())
    for sac in (first, second):
        torch.manual_seed(0)
        sac.update(batch)
    np.testing.assert_equal(first.to_arrays(), second.to_arrays())


class ReachAndGrip(gym.Env):
    """Get to zero and close the gripper there. The demonstrations wander, so copying them is not enough."""

    observation_space = gym.spaces.Dict({"state": gym.spaces.Box(-9, 9, (1,))})
    action_space = gym.spaces.Box(-1, 1, (2,))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.place, self.steps = self.np_random.choice([-1, 1]) * self.np_random.uniform(0.5, 1), 0
        self.shown = options["role"] == "demonstrate"
        return {"state": np.float32([self.place])}, {}

    def step(self, action):
        if self.shown:
            action = [self.np_random.uniform(-1, 1), self.np_random.integers(-1, 2)]
        done = bool(abs(self.place) < 0.25 and action[1] == -1)
        self.place, self.steps = np.clip(self.place + 0.25 * action[0], -1, 1), self.steps + 1
        info = {"action": action, "operator": self.shown, "gripper_penalty": -0.02 * abs(action[1])}
        return {"state": np.float32([self.place])}, float(done), done, self.steps == 20, info


@pytest.mark.parametrize("name", ["default", "hil-serl"])
def test_each_recipe_learns_to_move_and_to_grip(name, tmp_path):
    env, run = ReachAndGrip(), RunFolder(tmp_path)
    layout = Layout.of(env.observation_space, env.action_space, gripper=True)
    changes = {"pretraining_updates": 200, "learning_rate": 1e-3, "discount": 0.8}
    training = Training(seed=0, recipe=RECIPES[name].model_copy(update=SMALL | changes))
    actor, learner = Actor(env, run, training, layout), Learner(run, training, layout)
    actor.demonstrate(20, lambda _: None)
    actor.teach(learner, 600, True, lambda _: None)
    policy = Policy.from_checkpoint(run.checkpoint(), training.recipe, layout)
    assert sum(rollout(env, policy, "watch", seed).succeeded for seed in range(20)) >= 19
    assert [int(path.stem) for path in run.checkpoints()] == [0, 500, 600]


def test_a_summary_worked_by_hand():
    helped = Trial.of(episode([0, 1, 1, 0]))
    summary = summarise([Trial(True, 10, 0)] * 4 + [Trial(True, 20, 0)] * 4 + [Trial(False, 76, 0), helped], 0.1)
    assert summary == {
        "success_rate": 0.8,
        "success_interval": [0.49, 0.943],
        "episodes": 10,
        "mean_seconds": 1.5,
        "intervention_rate": 0.01,
    }
