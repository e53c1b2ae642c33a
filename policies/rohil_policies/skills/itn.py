"""The Intelligent Transfer Network (ITS, section 3.3): a new column that draws on frozen source skills."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import logsigmoid

from rohil_policies.skills.column import STAGES, WIDTH, Column, Reading, layer

Variant = Literal["itn", "paper", "nia", "dfs"]
"""Ours; the paper's; and ours with fixed attention (NIA), and with that and summed features (DFS)."""

GATE_WIDTH = 16
SURE_LOGIT = 6.0
"""No source is surer than this that it is due, or that it is not, so learning can still overrule it."""
RESIDUAL_GAIN = 0.3
"""How much the new column counts while a source is in charge. At full gain, early updates undo the source."""
REFLEX_GAIN = 12.0
LEAST_LOG_STD = -1.0


class Source(NamedTuple):
    network: Column
    start: int = 0
    """Where its observation begins in the new skill's: which part it is to work on."""

    def block(self, observations: Tensor) -> Tensor:
        return observations[:, self.start : self.start + self.network.observation_size]

    def view(self, observations: Tensor) -> Tensor:
        """It sees nothing beyond the range that it knows, so what is new to it cannot upset it."""
        return self.block(observations).clamp(self.network.low, self.network.high)


def precedence(starts: Sequence[int]) -> list[int]:
    """Given in order of execution, an earlier part goes first, and on one part the furthest step that is due."""
    return sorted(range(len(starts)), key=lambda index: (starts[index], -index))


def first_due(due_logits: Tensor) -> Tensor:
    """For each source, the log-probability that it is the first one due; and last, that none is."""
    passed = nn.functional.pad(logsigmoid(-due_logits).cumsum(-1), (1, 0))
    return passed + nn.functional.pad(logsigmoid(due_logits), (0, 1))


def weighted_features(readings: Sequence[Reading], weights: Tensor, stage: int) -> Tensor:
    """Equations 3 and 4: batch × sources × width."""
    return weights * torch.stack([reading.stages[stage] for reading in readings], dim=1)


class Transfer(Column):
    """In the paper the sources reach the action only through fusion, so a new network starts from nothing.

    Ours starts as the source that is due. It acts and explores as that source does, and where none is due it
    explores afresh. The paper's network then learns a correction to both the attention and the action.
    """

    def __init__(self, observation_size: int, sources: Sequence[Source], variant: Variant = "itn") -> None:
        action_size, count = sources[0].network.action_size, len(sources)
        super().__init__(observation_size, action_size, critic_extra=count)
        self.variant, self.given = variant, tuple(sources)
        self.sources = nn.ModuleList(source.network for source in sources).requires_grad_(False)
        self.gates = nn.ModuleList(layer(action_size + 1, GATE_WIDTH) for _ in sources)
        self.gate = layer(count * GATE_WIDTH, count + (variant != "paper"), gain=0.01)
        self.fusions = nn.ModuleList(layer((count + 1) * WIDTH, WIDTH) for _ in range(STAGES))
        self.reflexes = nn.ParameterList(torch.zeros(2 * s.network.observation_size, action_size) for s in sources)
        self.log_std_change = nn.Parameter(torch.zeros(action_size))
        self._order = precedence([source.start for source in sources])
        self._restore = [*map(self._order.index, range(count)), count]

    def forward(self, observations: Tensor) -> Reading:
        readings, due_logits = self._consult(observations)
        attention = self._attend(readings, due_logits)
        weights = attention[:, : len(readings), None]
        stages, features = [], observations
        for index, stage in enumerate(self.stages):
            theirs = weighted_features(readings, weights, index)
            stages.append(features := self._fuse(index, theirs, torch.tanh(stage(features))))
        mean, log_std = self._act(features)
        if self.variant != "paper":
            own, (means, log_stds) = attention[:, -1:], self._proposals(readings, observations)
            mean = (weights * means).sum(1) + (RESIDUAL_GAIN + (1 - RESIDUAL_GAIN) * own) * mean
            log_std = (weights * log_stds).sum(1) + own * log_std
        values = torch.cat([reading.value for reading in readings], dim=1) * weights[..., 0].detach()
        return Reading(stages, mean, log_std, self.critic(torch.cat([observations, values], dim=1)), attention)

    @torch.no_grad()
    def _consult(self, observations: Tensor) -> tuple[list[Reading], Tensor]:
        views = [(source.network, source.view(observations)) for source in self.given]
        readings = [network(view) for network, view in views]
        due = [network.initiation(view) for network, view in views]
        return readings, torch.cat(due, dim=1).clamp(-SURE_LOGIT, SURE_LOGIT)

    def _proposals(self, readings: list[Reading], observations: Tensor) -> tuple[Tensor, Tensor]:
        """Each source's mean and log standard deviation, with what has been learned on top of them."""
        means = torch.stack([reading.mean for reading in readings], dim=1).clamp(-1.5, 1.5)
        log_stds = torch.stack([reading.log_std for reading in readings], dim=1).clamp(min=LEAST_LOG_STD)
        return means + self._react(observations), log_stds + self.log_std_change

    def _react(self, observations: Tensor) -> Tensor:
        """What a source has never seen is likely what the new task is about, so it gets a short way to the action."""
        unseen = (source.block(observations) - source.view(observations) for source in self.given)
        signed_and_not = (torch.cat([each, each.abs()], dim=1) for each in unseen)  # To steer, and to wait.
        return REFLEX_GAIN * torch.stack(list(map(torch.matmul, signed_and_not, self.reflexes)), dim=1)

    def _attend(self, readings: list[Reading], due_logits: Tensor) -> Tensor:
        """Equations 1 and 2. Ours has one more weight, the last, for the new column."""
        if self.variant in ("nia", "dfs"):
            return torch.full((len(due_logits), len(readings) + 1), 1 / (len(readings) + 1), device=due_logits.device)
        opinions = (torch.cat([reading.mean, reading.value], dim=1) for reading in readings)
        logits = self.gate(torch.cat([gate(each) for gate, each in zip(self.gates, opinions, strict=True)], 1).tanh())
        if self.variant == "itn":
            logits = logits + first_due(due_logits[:, self._order])[:, self._restore]
        return logits.softmax(-1)

    def _fuse(self, index: int, weighted: Tensor, own: Tensor) -> Tensor:
        """Equations 5 and 6."""
        if self.variant == "dfs":
            return weighted.sum(1) + own
        return torch.tanh(self.fusions[index](torch.cat([weighted.flatten(1), own], dim=1)))

    def _act(self, features: Tensor) -> tuple[Tensor, Tensor]:
        """Equation 7, as a mean and a log standard deviation."""
        mean = self.head(features)
        return mean, self.log_std.expand_as(mean)
