"""Between grey levels and light. A camera's true curve is unknown, so this is a typical one, with a shoulder."""

import numpy as np
import torch
from torch import Tensor

_LEVELS = (np.arange(256, dtype=np.float32) + 1) / 257
_ODDS = _LEVELS / (1 - _LEVELS)
CONTRAST = 0.85


def to_radiance(color: np.ndarray) -> np.ndarray:
    """From H × W × 3 grey levels to 3 × H × W, with mid-grey at 1."""
    return (_ODDS ** (1 / CONTRAST)).take(np.moveaxis(color, 2, 0))


def to_color(radiance: Tensor, noise: Tensor | float = 0) -> Tensor:
    """From 3 × ... to ... × 3 grey levels."""
    shares = (radiance + 1e-6).log_().mul_(CONTRAST).sigmoid_()
    levels = shares.mul_(257).sub_(0.5).add_(noise).clamp_(0, 255)
    return torch.stack(levels.to(torch.uint8).unbind(), dim=-1)
