import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.distributions import Categorical, Normal, kl_divergence

from rohil_policies.lifelong.consolidation import Ewc, fisher
from rohil_policies.lifelong.losses import v_trace
from rohil_policies.lifelong.metrics import forgetting, performance, transfer
from rohil_policies.lifelong.network import Choice, Gaussian, Network
from rohil_policies.lifelong.playing import Rollouts
from rohil_policies.lifelong.replay import Replay, insert_probability
from rohil_policies.lifelong.settings import Settings
from rohil_policies.lifelong.spaces import Spaces

TABLE = np.array([[0, 1, 0], [4, 2, 1], [2, 10, 2], [1, 8, 5]], float)
SCALE, ALL_LEARNED = np.array([4, 10, 5]), np.ones((4, 3), bool)
SPACES = Spaces(sees="vector", shape=(2,), discrete=True, actions=3)


def test_p_f_and_t_of_a_table_worked_by_hand():
    turns = [0, 1, 2]
    assert performance(TABLE, turns) == pytest.approx((4 + 12 / 2 + 14 / 3) / 3)
    assert forgetting(TABLE, turns, SCALE, ALL_LEARNED) == pytest.approx((2 / 4 + (1 / 4 + 2 / 10) / 2) / 2)
    assert transfer(TABLE, turns, SCALE) == pytest.approx(((1 / 10 + 1 / 5) / 2 + 1 / 5) / 2)


def test_a_task_that_was_not_learned_cannot_be_forgotten():
    learned = ALL_LEARNED & [False, True, True]
    assert forgetting(TABLE, [0, 1, 2], SCALE, learned) == pytest.approx(2 / 10)
    assert forgetting(TABLE, [0, 1, 2], SCALE, ~ALL_LEARNED) is None


def test_a_second_round_counts_every_other_task_and_a_score_of_zero_divides_nothing():
    table, turns, scale = np.array([[0, 0], [2, 0], [1, 0], [2, 0], [3, 0]], float), [0, 1, 0, 1], np.array([3, 0])
    assert performance(table, turns) == pytest.approx((2 + 0.5 + 1 + 1.5) / 4)
    assert forgetting(table, turns, scale, np.ones((5, 2), bool)) == pytest.approx((1 / 3 + 0 - 1 / 3) / 3)
    assert transfer(table, turns, scale) == 0
    assert transfer(table[:2, :1], [0], scale[:1]) is None


@given(st.integers(0, 10**6), st.floats(0, 1))
def test_v_trace_is_impalas_sum(seed, trace):
    rng = np.random.default_rng(seed)
    ratio, rewards, values = rng.lognormal(size=5), rng.normal(size=5), rng.normal(size=6)
    discounts, rho = 0.9 * (rng.random(5) > 0.3), np.minimum(ratio, 1)
    errors = rho * (rewards + discounts * values[1:] - values[:-1])
    expected = [
        values[s] + sum(np.prod((discounts * trace * rho)[s:t]) * errors[t] for t in range(s, 5)) for s in range(5)
    ]
    found = v_trace(*(torch.tensor(each)[None] for each in (ratio, rewards, discounts, values)), trace)
    np.testing.assert_allclose(found.value[0], expected, atol=1e-12)
    if trace == 1:
        following = np.append(expected[1:], values[-1])
        np.testing.assert_allclose(
            found.advantage[0], rho * (rewards + discounts * following - values[:-1]), atol=1e-12
        )


def test_distributions_agree_with_torchs():
    new, old = torch.randn(2, 7, 4, generator=torch.Generator().manual_seed(0))
    normal, old_normal = (Normal(each[:, :2], each[:, 2:].exp()) for each in (new, old))
    for ours, theirs, stored, their_old, total in (
        (
            Choice(new.log_softmax(-1)),
            Categorical(logits=new),
            old.log_softmax(-1),
            Categorical(logits=old),
            lambda x: x,
        ),
        (Gaussian(new), normal, old, old_normal, lambda x: x.sum(-1)),
    ):
        action = ours.sample()
        torch.testing.assert_close(ours.log_probability(action), total(theirs.log_prob(action)))
        torch.testing.assert_close(ours.entropy(), total(theirs.entropy()))
        torch.testing.assert_close(ours.divergence_from(stored), total(kl_divergence(their_old, theirs)))
    drawn = Choice(torch.tensor([0.2, 0.8]).log().expand(4000, 2)).sample(torch.Generator().manual_seed(0))
    assert drawn.float().mean() == pytest.approx(0.8, abs=0.03)


@pytest.mark.parametrize(
    ("old", "wanted", "chance"), [(0, 0.8, 1), (0.8, 0.8, 0.1), (1, 0.5, 0.6), (0.4, 0.8, 0), (1, 0, 1)]
)
def test_the_insertion_probability(old, wanted, chance):
    assert insert_probability(old, wanted) == pytest.approx(chance)


def rollouts(task, first=0, count=50):
    """Each one's reward is its number."""
    zeros, numbers = torch.zeros(count, 1), torch.arange(first, first + count).float()[:, None]
    seen, tasks = torch.ones(count, 2, 2), torch.full((count,), task)
    return Rollouts(seen, zeros.long(), zeros, numbers, zeros.bool(), torch.zeros(count, 1, 3), zeros, tasks)


def filled(add, tasks=3, each=1000):
    replay, rng = Replay(200 * 57 / 1e6), np.random.default_rng(0)
    for task in range(tasks):
        for first in range(0, each, 50):
            add(replay, rollouts(task, first), rng)
    assert len(replay) == 200
    assert replay.nbytes <= 200 * 57
    return replay, replay.take(np.arange(200)).rewards[:, 0].numpy()


def test_a_reservoir_holds_all_times_alike():
    replay, numbers = filled(Replay.add_to_reservoir)
    assert np.bincount(replay.tasks) == pytest.approx([67] * 3, abs=20)
    assert numbers.mean() == pytest.approx(500, abs=60)


def test_the_papers_buffer_settles_near_its_weight_on_a_tasks_first_rollouts():
    replay, numbers = filled(lambda replay, new, rng: replay.add_by_weight(new, 0.77, rng), each=5000)
    assert replay.old_share(2) == pytest.approx(0.7, abs=0.02)
    assert np.median(numbers[replay.tasks == 2]) < 500


@pytest.mark.parametrize("wanted", [0, 0.77, 1])
def test_our_buffer_keeps_every_task_by_its_last_rollouts(wanted):
    replay, numbers = filled(lambda replay, new, rng: replay.add_newest(new, wanted, rng), tasks=5)
    assert np.bincount(replay.tasks).min() >= 200 / 5 / 2
    assert numbers.min() >= 800


def test_a_replay_is_restored_as_it_was():
    replay, _ = filled(Replay.add_to_reservoir)
    (copy := Replay(200 * 57 / 1e6)).restore(replay.to_arrays(), torch.device("cpu"))
    for each in (replay, copy):
        each.add_newest(rollouts(3), 0.5, np.random.default_rng(1))
    np.testing.assert_equal(copy.to_arrays(), replay.to_arrays())


def test_the_fisher_of_a_logits_bias_is_its_variance():
    torch.manual_seed(0)
    network = Network(SPACES, Settings(width=8))
    batch, offset = rollouts(0), 0
    found, chances = fisher(network, [batch] * 40), network(batch.observations, batch.task).policy.numbers[0, 0].exp()
    for name, parameter in network.named_parameters():
        if name == "head.bias":
            break
        offset += parameter.numel()
    torch.testing.assert_close(found[offset : offset + 3], chances * (1 - chances), rtol=0.2, atol=0)


def test_ewcs_one_penalty_pulls_as_the_sum_of_every_tasks():
    torch.manual_seed(0)
    learner = Ewc(SPACES, Settings(width=8, batch=1, unroll=1))
    tasks, weights = torch.rand(3, 2, len(learner.anchor)), torch.nn.utils.parameters_to_vector(learner.parameters())
    for importance, anchor in tasks:
        learner.consolidate(importance, anchor)
    pull = torch.nn.utils.parameters_to_vector(torch.autograd.grad(learner.penalty(), list(learner.parameters())))
    torch.testing.assert_close(pull, sum(importance * (weights - anchor) for importance, anchor in tasks))
