"""SANE (Powers and others, 2022): modules that each train as CLEAR does, of which the most hopeful acts."""

from itertools import combinations

import numpy as np
import torch
from torch import Tensor, nn

from rohil_policies.lifelong.clear import Clear
from rohil_policies.lifelong.losses import Targets
from rohil_policies.lifelong.network import Network, Reading
from rohil_policies.lifelong.playing import Policy, Rollouts
from rohil_policies.lifelong.replay import Replay
from rohil_policies.lifelong.settings import Settings
from rohil_policies.lifelong.spaces import Spaces

MODULES = 4
ACTIVATION_DOUBTS, DRIFT_DOUBTS = 1.0, 0.5
"""How many times its doubt counts in the upper bound that picks a module, and in the bounds that detect drift."""
BATCHES_ACTIVE = 8
"""How long a module stays in charge before all are asked again."""
MERGED_ROLLOUTS = 256


class Sane(Clear):
    """The modules share the cap on replay. One slot is spare, for a new module before two are merged."""

    uses: Tensor
    """How many batches each module has played; 0 for a free slot."""

    def __init__(self, spaces: Spaces, settings: Settings) -> None:
        super().__init__(spaces, settings)
        slots = range(MODULES + 1)
        self.others = nn.ModuleList(Network(spaces, settings) for _ in slots[1:])
        self.anchors = nn.ModuleList(Network(spaces, settings) for _ in slots).requires_grad_(False)
        self.replays = [Replay(settings.replay_mb / len(slots)) for _ in slots]
        self.register_buffer("uses", torch.tensor([1] + [0] * MODULES))
        self._active = self._batches = 0

    def _module(self, index: int) -> Network:
        return self.get_submodule(f"others.{index - 1}" if index else "network")  # type: ignore[return-value]

    def trained(self) -> tuple[Network, Replay]:
        return self._module(self._active), self.replays[self._active]

    def explorer(self, observations: Tensor, progress: float) -> Policy:
        if not progress or self._batches == BATCHES_ACTIVE:
            self._active, self._batches = self._most_hopeful(observations, self.task), 0
        self._watch_for_drift(observations)
        self._batches += 1
        self.uses[self._active] += 1
        return self._module(self._active)

    def player(self, starts: Tensor, task: int) -> Network:
        return self._module(self._most_hopeful(starts, task))

    def further_loss(self, reading: Reading, targets: Targets) -> Tensor:
        error = (targets.value - reading.value[:, :-1].detach()).abs()
        return ((reading.doubt[:, :-1] - error) ** 2).sum() / 4

    def _in_use(self) -> list[int]:
        return self.uses.nonzero()[:, 0].tolist()

    def _most_hopeful(self, observations: Tensor, task: int) -> int:
        estimates = {index: _estimate(self._module(index), observations, task) for index in self._in_use()}
        return max(estimates, key=lambda index: estimates[index][0] + ACTIVATION_DOUBTS * estimates[index][1])

    def _watch_for_drift(self, observations: Tensor) -> None:
        """Better than its anchor, a module becomes it. Worse, it has met another task: it goes back, and a copy on."""
        module, anchor = self._module(self._active), self.anchors[self._active]
        (value, doubt), (anchored, _) = (_estimate(each, observations, self.task) for each in (module, anchor))
        if value - DRIFT_DOUBTS * doubt > anchored:
            anchor.load_state_dict(module.state_dict())
        elif value + DRIFT_DOUBTS * doubt < anchored:
            self._active = free = int(self.uses.argmin())
            for each in (self._module(free), self.anchors[free]):
                each.load_state_dict(module.state_dict())
            module.load_state_dict(anchor.state_dict())
            self.uses[free], self.replays[free] = 1, Replay(self.settings.replay_mb / (MODULES + 1))
            if self.uses.all():
                self._merge()

    def _merge(self) -> None:
        """Of the two modules whose replays look most alike, the more used one takes over the other's."""
        held = {index: self._some_of(self.replays[index]) for index in self._in_use() if index != self._active}
        looks = {index: rollouts.observations.float().mean((0, 1)) for index, rollouts in held.items()}
        pair = min(combinations(looks, 2), key=lambda pair: float(looks[pair[0]].dist(looks[pair[1]])))
        dropped, kept = sorted(pair, key=lambda index: int(self.uses[index]))
        self.replays[kept].add_to_reservoir(held[dropped], self.rng)
        self.uses[kept] += self.uses[dropped]
        self.uses[dropped] = 0

    def _some_of(self, replay: Replay) -> Rollouts:
        return replay.take(np.sort(self.rng.permutation(len(replay))[:MERGED_ROLLOUTS]))


@torch.no_grad()
def _estimate(network: nn.Module, observations: Tensor, task: int) -> tuple[float, float]:
    reading = network(observations[:, None], torch.full((len(observations),), task, device=observations.device))
    return float(reading.value.mean()), float(reading.doubt.mean().abs())
