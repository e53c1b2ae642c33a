"""ACT (Zhao et al. 2023): a CVAE that predicts a chunk of actions, run with temporal ensembling."""

from collections import deque
from dataclasses import dataclass
from typing import cast

import numpy as np
import torch
from torch import Tensor, nn

from rohil_policies.baselines.cloning import Imitator, OperatorReplay
from rohil_policies.hil.features import Layout, channels
from rohil_policies.hil.recipes import Recipe
from rohil_policies.hil.replay import Batch
from rohil_policies.hil.sac import Losses, grip_loss, mean_where

TOKEN_SIZE, HEADS, STYLE_SIZE = 48, 2, 8
KL_WEIGHT = 10.0
ENSEMBLE_DECAY = 0.01
"""The paper's m: the i-th oldest prediction for a step has the weight exp(−m i)."""


@dataclass(frozen=True)
class ChunkBatch(Batch):
    chunk: Tensor
    """The actions from each step on: batch × chunk steps × action."""
    in_chunk: Tensor
    """False from the episode's end or a pause onwards, and where the operator was at rest."""


class ChunkReplay(OperatorReplay):
    def sample(self) -> ChunkBatch:
        rows = self._operator_rows()
        ahead = np.minimum(rows[:, None] + np.arange(self._recipe.chunk_steps), len(self._table["action"]) - 1)
        # The row of an episode's last observation is in no buffer, so it breaks a chunk as a pause does.
        unbroken = np.logical_and.accumulate(np.isin(ahead, self.demonstrations[:]), axis=1)
        in_chunk = torch.as_tensor(unbroken, device=self._device) & self._table["imitate"][ahead]
        return ChunkBatch(**vars(self._batch(rows)), chunk=self._table["action"][ahead], in_chunk=in_chunk)


def _places(count: int) -> nn.Parameter:
    return nn.Parameter(0.3 * torch.randn(count, TOKEN_SIZE))


def _encoder_layer() -> nn.TransformerEncoderLayer:
    return nn.TransformerEncoderLayer(TOKEN_SIZE, HEADS, 2 * TOKEN_SIZE, 0, batch_first=True, norm_first=True)


def _decoder_layer() -> nn.TransformerDecoderLayer:
    return nn.TransformerDecoderLayer(TOKEN_SIZE, HEADS, 2 * TOKEN_SIZE, 0, batch_first=True, norm_first=True)


class StyleEncoder(nn.Module):
    """The CVAE's posterior over z, from the state and the chunk that was shown. It is used only in training."""

    def __init__(self, recipe: Recipe, layout: Layout) -> None:
        super().__init__()
        self.state = nn.Linear(layout.state_size, TOKEN_SIZE)
        self.action = nn.Linear(layout.motion_size + layout.gripper, TOKEN_SIZE)
        self.places, self.layer = _places(1 + recipe.chunk_steps), _encoder_layer()
        self.head = nn.Linear(TOKEN_SIZE, 2 * STYLE_SIZE)

    def forward(self, batch: ChunkBatch) -> tuple[Tensor, Tensor]:
        """The mean and the log-variance."""
        tokens = torch.cat([self.state(batch.state)[:, None], self.action(batch.chunk)], dim=1) + self.places
        hidden = nn.functional.pad(~batch.in_chunk, (1, 0))
        mean, log_variance = self.head(self.layer(tokens, src_key_padding_mask=hidden)[:, 0]).chunk(2, dim=1)
        return mean, log_variance


class ChunkTransformer(Imitator):
    """Its tokens are z, the encoder's embedding (which holds the state), and every cell of every camera's grid."""

    def __init__(self, recipe: Recipe, layout: Layout) -> None:
        super().__init__(recipe, layout)
        self.posterior = StyleEncoder(recipe, layout)
        self.style, self.embedding = nn.Linear(STYLE_SIZE, TOKEN_SIZE), nn.Linear(self.encoder.size, TOKEN_SIZE)
        self.cell = nn.Linear(channels(recipe), TOKEN_SIZE)
        self.places, self.queries = _places(2 + len(layout.cameras) * recipe.grid**2), _places(recipe.chunk_steps)
        self.memory, self.decoder = _encoder_layer(), _decoder_layer()
        self.head = nn.Linear(TOKEN_SIZE, self._outputs)
        nn.init.uniform_(self.head.weight, -3e-3, 3e-3)
        nn.init.zeros_(self.head.bias)
        self._recent: deque[Tensor] = deque(maxlen=recipe.chunk_steps)

    def forward(self, embedding: Tensor, pixels: Tensor, style: Tensor) -> Tensor:
        """Batch × chunk steps × outputs."""
        summary, cells = self.embedding(embedding)[:, None], self.cell(pixels.flatten(1, 2).float())
        memory = self.memory(torch.cat([self.style(style)[:, None], summary, cells], dim=1) + self.places)
        return self.head(self.decoder(self.queries + summary, memory))

    def imitation_losses(self, batch: Batch, embedding: Tensor) -> Losses:
        batch, size = cast("ChunkBatch", batch), self._layout.motion_size
        mean, log_variance = self.posterior(batch)
        style = mean + (log_variance / 2).exp() * torch.randn_like(mean)
        outputs, shown = self(embedding, batch.pixels, style).flatten(0, 1), batch.chunk.flatten(0, 1)
        counts = batch.in_chunk.flatten()
        l1 = mean_where(counts, (outputs[:, :size].tanh() - shown[:, :size]).abs().sum(dim=1))
        kl = (mean.square() + log_variance.exp() - 1 - log_variance).sum(dim=1).mean() / 2
        losses = {"imitation": self._recipe.imitation_weight * l1, "kl": KL_WEIGHT * kl}
        if self._layout.gripper:
            losses["grip"] = grip_loss(outputs[:, size:], shown[:, -1], counts)
        return losses

    def act(self, state: Tensor, pixels: Tensor, *, explore: bool) -> Tensor:
        """One call for each step of an episode, with z at the prior's mean."""
        self._recent.append(self(self.encoder(state, pixels), pixels, torch.zeros(len(state), STYLE_SIZE)))
        return self._action(temporal_ensemble(list(self._recent)))

    def reset(self) -> None:
        self._recent.clear()


def temporal_ensemble(chunks: list[Tensor]) -> Tensor:
    """What the chunks of the last steps, oldest first, together say about this step."""
    predictions = torch.stack([chunk[:, len(chunks) - 1 - index] for index, chunk in enumerate(chunks)], dim=-1)
    return predictions @ (-ENSEMBLE_DECAY * torch.arange(len(chunks))).softmax(dim=0)
