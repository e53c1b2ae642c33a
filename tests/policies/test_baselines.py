import gymnasium as gym
import numpy as np
import pytest
import torch

from rohil_policies.baselines.act import ENSEMBLE_DECAY, temporal_ensemble
from rohil_policies.baselines.methods import make_replay, make_trainer
from rohil_policies.data.episode import Episode
from rohil_policies.data.run import RunFolder
from rohil_policies.hil.actor import Actor
from rohil_policies.hil.features import Featurizer, Layout, channels
from rohil_policies.hil.learner import Learner
from rohil_policies.hil.networks import Agent
from rohil_policies.hil.policy import Policy
from rohil_policies.hil.recipes import RECIPES, Training
from rohil_policies.hil.rollout import rollout
from rohil_policies.hil.sac import weights_of

BASELINES = ["bc", "hg-dagger", "ibrl", "act"]
BLIND, GRIPPING = Layout((), 1, 1, gripper=False), Layout((), 1, 1, gripper=True)


def small(name, **changes):
    sizes = {"width": 32, "batch_size": 32, "grid": 2, "pretraining_updates": 150, "learning_rate": 3e-3}
    return RECIPES[name].model_copy(update=sizes | changes)


class Reach(gym.Env):
    """Get to zero and close the gripper there. Motion is mirrored below zero, so each side has to be learned."""

    observation_space = gym.spaces.Dict({"state": gym.spaces.Box(-9, 9, (1,))})
    action_space = gym.spaces.Box(-1, 1, (2,))

    def __init__(self, sides=(-1, 1)):
        self.sides, self.roles = sides, []

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.roles.append(options["role"])
        self.helping, self.steps = options["role"] == "demonstrate", 0
        self.place = self.np_random.choice(self.sides) * self.np_random.uniform(1, 2)
        return {"state": np.float32([self.place])}, {}

    def step(self, action):
        self.helping |= self.roles[-1] == "supervise" and self.steps == 8
        if self.helping:
            action = [-min(2 * abs(self.place), 0.8), -(abs(self.place) < 0.15).astype(float)]
        done = bool(abs(self.place) < 0.3 and action[1] == -1)
        self.place, self.steps = np.clip(self.place + 0.4 * action[0] * np.sign(self.place), -2, 2), self.steps + 1
        info = {"action": action, "operator": self.helping}
        return {"state": np.float32([self.place])}, float(done), done, self.steps == 16, info


def teach(env, run, recipe, steps):
    training = Training(seed=0, recipe=recipe)
    actor, learner = Actor(env, run, training, GRIPPING), Learner(run, training, GRIPPING)
    actor.demonstrate(12, lambda _: None)
    actor.teach(learner, steps, True, lambda _: None)
    return learner


def successes(env, run, recipe, step=None):
    policy = Policy.from_checkpoint(run.checkpoint(step), recipe, GRIPPING)
    return sum(rollout(env, policy, "watch", seed).succeeded for seed in range(20))


def encoded(recipe, layout, action, *, operator=True, valid=True, demonstration=True):
    """An episode as the learner takes it. Its state counts the steps."""
    action = np.float32(action)
    count, last = len(action), np.arange(len(action)) == len(action) - 1
    grids = np.random.default_rng(0).normal(size=(count + 1, 1, len(layout.cameras), recipe.grid**2, channels(recipe)))
    return Episode(
        action=action,
        policy_action=0 * action,
        operator=np.full(count, operator, bool),
        valid=np.full(count, valid, bool),
        reward=last.astype(np.float32),
        gripper_penalty=np.zeros(count, np.float32),
        terminated=last,
        truncated=np.zeros(count, bool),
        demonstration=np.array(demonstration),
        observations={"state": np.arange(count + 1, dtype=np.float32)[:, None], "pixels": grids.astype(np.float16)},
    )


def prepared(recipe, layout, *episodes):
    torch.manual_seed(0)
    replay = make_replay(recipe, np.random.default_rng(0))
    for episode in episodes:
        replay.add(episode)
    return make_trainer(recipe, layout), replay


@pytest.mark.parametrize("name", ["bc", "act"])
def test_an_offline_recipe_learns_with_no_step_after_the_demonstrations(name, tmp_path):
    env, run, recipe = Reach(), RunFolder(tmp_path), small(name)
    for _ in ("train", "resume"):
        assert teach(env, run, recipe, steps=100).updates == recipe.pretraining_updates
    assert env.roles == ["demonstrate"] * 12
    assert successes(env, run, recipe) >= 19


@pytest.mark.parametrize("name", ["hg-dagger", "ibrl"])
def test_an_online_recipe_learns_what_no_demonstration_showed(name, tmp_path):
    env, run, recipe = Reach(sides=(-1,)), RunFolder(tmp_path), small(name)
    teach(Reach(sides=(1,)), run, recipe, steps=0)
    assert teach(env, run, recipe, steps=200).updates == recipe.updates_by(200)
    assert successes(env, run, recipe, step=0) <= 5
    assert successes(env, run, recipe) >= 19


@pytest.mark.parametrize("name", BASELINES)
def test_each_tells_steps_apart_by_the_second_camera_alone(name):
    recipe, layout = small(name, pretraining_updates=80), Layout(("left", "right"), 1, 1, gripper=False)
    episodes = [encoded(recipe, layout, [[motion]]) for motion in (-0.5, 0.5)]
    episodes[1].observations["pixels"][:, :, 1] *= -1
    trainer, replay = prepared(recipe, layout, *episodes)
    for _ in range(80):
        trainer.update(batch := replay.sample())
    torch.testing.assert_close(
        trainer.average.act(batch.state, batch.pixels, explore=False), batch.action, atol=0.25, rtol=0
    )


@pytest.mark.parametrize("name", RECIPES)
def test_a_recipe_says_whether_its_agent_is_the_plain_one(name):
    assert RECIPES[name].has_plain_agent == (type(make_trainer(small(name), BLIND).agent) is Agent)


def test_hg_dagger_clones_only_the_operator_with_no_critic_and_no_noise():
    recipe = small("hg-dagger")
    helped = encoded(recipe, BLIND, [[-1], [0.5], [0.5], [-1]], operator=[0, 1, 1, 0], demonstration=False)
    trainer, replay = prepared(recipe, BLIND, helped)
    batch = replay.sample()
    assert set(batch.state[:, 0].tolist()) == {1, 2}
    assert set(trainer.update(batch)) == {"imitation", "outcome"}
    assert torch.equal(*(trainer.agent.act(batch.state, batch.pixels, explore=explore) for explore in (True, False)))


def test_ibrl_freezes_its_clone_after_pretraining():
    recipe = small("ibrl", pretraining_updates=12)
    trainer, replay = prepared(recipe, BLIND, encoded(recipe, BLIND, [[0.5]] * 4))
    clones = [weights_of(trainer.agent.clone)]
    for _ in range(2):
        for _ in range(12):
            trainer.update(replay.sample())
        clones.append(weights_of(trainer.agent.clone))
    assert not any(np.array_equal(clones[0][name], clones[1][name]) for name in clones[0])
    np.testing.assert_equal(clones[2], clones[1])
    np.testing.assert_equal(weights_of(trainer.average.clone), clones[1])


class PrefersMore(torch.nn.Module):
    def forward(self, _embedding, motion):
        return motion.expand(-1, 2)


@pytest.mark.parametrize(("cloned", "best"), [(0.5, 0.5), (-0.5, 0)])
def test_ibrl_acts_on_and_bootstraps_from_the_better_proposal(cloned, best):
    recipe = small("ibrl", return_steps=1)
    trainer, replay = prepared(recipe, BLIND, encoded(recipe, BLIND, [[0.1]] * 4))
    agent, batch = trainer.agent.requires_grad_(False), replay.sample()
    agent.clone.head[-1].bias.fill_(np.arctanh(cloned))
    agent.actor.net[-1].bias.copy_(torch.tensor([0, -9]))  # It stands still, with no noise.
    trainer.target.critics = PrefersMore()
    embedding = agent.encoder(batch.state, batch.pixels)
    errors = agent.critics(embedding, batch.action) - (batch.reward + batch.discount * best)[:, None]
    wanted = errors.square().mean().item()
    assert trainer.critic_losses(batch, embedding)["critic"].item() == pytest.approx(wanted, abs=0.02)
    agent.critics = PrefersMore()
    assert agent.act(batch.state, batch.pixels, explore=True).numpy() == pytest.approx(best, abs=0.03)


def test_a_chunk_stops_at_a_pause_and_at_the_end_of_its_episode():
    recipe = small("act", chunk_steps=3, batch_size=200)
    paused = encoded(recipe, BLIND, [[1], [2], [3], [4], [5], [6]], valid=[1, 1, 1, 1, 0, 1])
    batch = prepared(recipe, BLIND, paused, encoded(recipe, BLIND, [[7], [8]]))[1].sample()
    chunks = {tuple(chunk[kept, 0].tolist()) for chunk, kept in zip(batch.chunk, batch.in_chunk, strict=True)}
    assert chunks == {(1, 2, 3), (2, 3, 4), (3, 4), (4,), (6,), (7, 8), (8,)}


def test_a_temporal_ensemble_worked_by_hand():
    older, newer = torch.tensor([[[9.0], [1], [9]]]), torch.tensor([[[0.0], [9], [9]]])
    assert temporal_ensemble([older, newer]).item() == pytest.approx(1 / (1 + np.exp(-ENSEMBLE_DECAY)))


def test_act_remembers_within_an_episode_and_never_across():
    env, policy = Reach(), Policy(Featurizer(small("act"), GRIPPING, {}))
    first, again = (rollout(env, policy, "watch", 0).policy_action for _ in range(2))
    np.testing.assert_array_equal(first, again)
    assert policy(env.reset(seed=0, options={"role": "watch"})[0])[0] != first[0, 0]
