"""An update is some hundred tiny kernels. A GPU records them once, as a CUDA graph, and then launches them as one."""

import warnings
from collections import Counter
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, replace

import torch
from torch import Tensor

from rohil_policies.hil.replay import Batch

Losses = dict[str, Tensor]
Rates = Mapping[str, float | Tensor]
"""The numbers that change from one update to the next. A graph reads them from tensors."""
Step = Callable[[Batch, Rates], Losses]
WARM_UP_STEPS = 3


@dataclass(frozen=True)
class _Recording:
    graph: torch.cuda.CUDAGraph
    batch: Batch
    rates: dict[str, Tensor]
    losses: Losses


class Launcher:
    """Steps of one `phase` must run the same kernels. The losses that it returns hold until the next step."""

    def __init__(self, device: torch.device) -> None:
        self._device, self._steps = device, Counter[Hashable]()
        self._recordings: dict[Hashable, _Recording] = {}

    def __call__(self, step: Step, phase: Hashable, batch: Batch, rates: Mapping[str, float]) -> Losses:
        if self._device.type != "cuda":
            return step(batch, rates)
        self._steps[phase] += 1
        with torch.cuda.device(self._device):
            if self._steps[phase] <= WARM_UP_STEPS:  # Adam's moments and cuBLAS's workspaces are made in these.
                warnings.filterwarnings("ignore", "This instance was constructed with capturable=True")
                return step(batch, self._on_device(rates))
            if phase not in self._recordings:
                self._recordings[phase] = self._record(step, batch, rates)
            recording = self._recordings[phase]
            torch._foreach_copy_([*vars(recording.batch).values()], [*vars(batch).values()])
            for name, rate in rates.items():
                recording.rates[name].fill_(rate)
            recording.graph.replay()
        return recording.losses

    def _record(self, step: Step, batch: Batch, rates: Mapping[str, float]) -> _Recording:
        graph, given = torch.cuda.CUDAGraph(), self._on_device(rates)
        batch = replace(batch, **{name: tensor.clone() for name, tensor in vars(batch).items()})
        with torch.cuda.graph(graph, stream=torch.cuda.Stream(), capture_error_mode="thread_local"):
            return _Recording(graph, batch, given, step(batch, given))

    def _on_device(self, rates: Mapping[str, float]) -> dict[str, Tensor]:
        return {name: torch.full((), rate, dtype=torch.float32, device=self._device) for name, rate in rates.items()}
