"""What a real RGB-D sensor adds to a perfect picture."""

import numpy as np

READ_NOISE, SHOT_NOISE = 1.0, 0.12
"""In grey levels: a pixel's variance is READ_NOISE² + SHOT_NOISE² × its value."""
DEPTH_NOISE_PER_M = 0.015
"""Stereo error grows with the square of distance: 0.15 mm at 10 cm."""
HOLE_AT_STEP_M = 0.01


def noisy_color(color: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    value = color.astype(np.float32)
    value += np.sqrt(READ_NOISE**2 + SHOT_NOISE**2 * value) * rng.standard_normal(color.shape, np.float32)
    return value.round().clip(0, 255).astype(np.uint8)


def noisy_depth(depth: np.ndarray, standard_noise: np.ndarray) -> np.ndarray:
    noisy = depth + DEPTH_NOISE_PER_M * depth**2 * standard_noise
    noisy[:, 1:][abs(np.diff(depth, axis=1)) > HOLE_AT_STEP_M] = 0  # Only one of the two eyes sees past an edge.
    return noisy
