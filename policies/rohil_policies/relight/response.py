"""Between grey levels and light. A camera's true curve is unknown, so this is a typical one, with a shoulder."""

import numpy as np

_LEVELS = (np.arange(256, dtype=np.float32) + 1) / 257
_ODDS = _LEVELS / (1 - _LEVELS)
CONTRAST = 0.85


def to_radiance(color: np.ndarray) -> np.ndarray:
    """From H × W × 3 grey levels to 3 × H × W, with mid-grey at 1."""
    return (_ODDS ** (1 / CONTRAST)).take(np.moveaxis(color, 2, 0))


def to_color(radiance: np.ndarray, noise: np.ndarray | float = 0) -> np.ndarray:
    odds = np.exp(CONTRAST * np.log(radiance + 1e-6))  # Several times faster than a power.
    levels = 257 * odds / (1 + odds) - 0.5 + noise
    return np.stack(tuple(levels.clip(0, 255).astype(np.uint8)), axis=2)
