"""CLEAR's losses, each summed over the steps of a batch of rollouts."""

from typing import NamedTuple

import torch
from torch import Tensor

from rohil_policies.lifelong.network import Reading
from rohil_policies.lifelong.playing import Rollouts
from rohil_policies.lifelong.settings import Settings

VALUE_WEIGHT = 0.5


class Targets(NamedTuple):
    value: Tensor
    advantage: Tensor


@torch.no_grad()
def v_trace(ratio: Tensor, rewards: Tensor, discounts: Tensor, values: Tensor, trace: float) -> Targets:
    """IMPALA's off-policy targets, with both ratios cut at 1. `values` has one more step than the rest."""
    rho = ratio.clamp(max=1)
    errors = rho * (rewards + discounts * values[:, 1:] - values[:, :-1])
    carried, corrections = discounts * trace * rho, [torch.zeros_like(values[:, 0])]
    for error, share in zip(errors.unbind(1)[::-1], carried.unbind(1)[::-1], strict=True):
        corrections.append(torch.addcmul(error, share, corrections[-1]))
    correction = torch.stack(corrections[::-1], dim=1)[:, :-1]
    return Targets(values[:, :-1] + correction, correction)


def acting(reading: Reading) -> Reading:
    """Without the last observation, at which no action was taken."""
    policy, *rest = reading
    return Reading(type(policy)(policy.numbers[:, :-1]), *(each[:, :-1] for each in rest))


def reinforcement_loss(reading: Reading, batch: Rollouts, settings: Settings) -> tuple[Tensor, Targets]:
    """The paper's L_policy: policy gradient, value and entropy."""
    policy, value, *_ = acting(reading)
    log_probability = policy.log_probability(batch.actions)
    ratio = (log_probability.detach() - batch.log_probability).exp()
    targets = v_trace(ratio, batch.rewards, settings.discount * ~batch.ended, reading.value, settings.trace)
    advantage = targets.advantage
    if settings.trust:
        advantage = advantage * ((ratio - 1) * advantage.sign() < settings.trust)
    value_loss = VALUE_WEIGHT * (targets.value - value) ** 2 / 2
    return (value_loss - advantage * log_probability - settings.entropy_weight * policy.entropy()).sum(), targets


def consistency_loss(reading: Reading, batch: Rollouts, policy_weight: float, value_weight: float) -> Tensor:
    """Policy cloning, as KL(stored ‖ now), and value cloning."""
    policy, value, *_ = acting(reading)
    return (policy_weight * policy.divergence_from(batch.policy) + value_weight * (value - batch.value) ** 2).sum()
