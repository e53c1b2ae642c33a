"""Illumination-Retention Replay (the paper's equation 1)."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from rohil_policies.compute import CPU, sent
from rohil_policies.finetune.settings import Finetuning
from rohil_policies.finetune.twins import FIRST_RELIT, ORIGINAL, TWIN
from rohil_policies.hil.recipes import Recipe
from rohil_policies.hil.replay import Batch, Replay


@dataclass(frozen=True)
class AnchoredBatch(Batch):
    anchor_pixels: Tensor
    """What the frozen copy sees of the last rows, to which the anchors apply."""


def irr_variants(settings: Finetuning, half: int, variants: int, rng: np.random.Generator) -> np.ndarray:
    """The light of each row: α of R and 1 − α of R′, then D ∪ D′."""
    if not settings.irr:
        return rng.integers(FIRST_RELIT, variants, 2 * half)
    policy_driven = rng.integers(FIRST_RELIT, variants, half)
    policy_driven[: round(settings.retention * half)] = ORIGINAL
    return np.concatenate([policy_driven, rng.integers(ORIGINAL, variants, half)])


class RetentionReplay(Replay):
    """Takes episodes from `TwinCells.encode`. A row and the one after it are always under the same light."""

    def __init__(
        self, recipe: Recipe, settings: Finetuning, rng: np.random.Generator, device: torch.device = CPU
    ) -> None:
        super().__init__(recipe, rng, device)
        self._settings = settings

    def sample(self) -> AnchoredBatch:
        settings, rows, pixels = self._settings, self._rows(), self._table["pixels"]
        variants = irr_variants(settings, len(rows) // 2, pixels.shape[1], self._rng)
        fields = vars(self._batch(rows, variants))
        if settings.light_swapping:
            change = settings.light_swapping * self._light_changes(len(rows))
            change.masked_fill_(sent(variants == ORIGINAL, self._device)[:, None, None, None], 0)
            fields |= {name: fields[name] + change for name in ("pixels", "next_pixels")}
        anchored = slice(0 if settings.anchor_on == "all" else len(rows) // 2, None)
        sees_twin = settings.anchor_sees == "twin"
        seen = pixels[rows[anchored], np.array([TWIN])] if sees_twin else fields["pixels"][anchored]
        return AnchoredBatch(**fields, anchor_pixels=seen)

    def _light_changes(self, count: int) -> Tensor:
        """Two lights on one frame differ by light alone, so the difference makes a new light for any other frame."""
        pixels = self._table["pixels"]
        rows, lights = (
            self._rng.integers(len(pixels), size=count),
            self._rng.integers(ORIGINAL, pixels.shape[1], (2, count)),
        )
        return pixels[rows, lights[0]].float() - pixels[rows, lights[1]]
