"""Each frame's features under every light."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from rohil_policies.compute import CPU
from rohil_policies.data.episode import Episode
from rohil_policies.data.tensors import read_arrays, write_arrays
from rohil_policies.hil.features import Featurizer
from rohil_policies.relight.store import RelitFrames
from rohil_workcell.errors import InputError

TWIN, ORIGINAL, FIRST_RELIT = 0, 1, 2
"""The variants of a frame: as the source policy saw it, the same through the new projection, and relit."""
FRAMES_FITTED_PER_EPISODE = 4
RIDGE = 1e-4


class TwinCells:
    """The trunk's output for every light. It is the slow part, so it is kept, whatever is projected from it."""

    def __init__(self, frames: RelitFrames, source: Featurizer, device: torch.device = CPU) -> None:
        self._frames, self._source, self._trunk = frames, source, Featurizer(source.recipe, source.layout, {}, device)
        self._cache = frames.path / "cache" / self._trunk.fingerprint

    def __call__(self, episode_file: Path) -> np.ndarray:
        """Observations × lights × cameras × grid cells × channels. The first light is the recorded one."""
        path = self._cache / episode_file.name
        try:
            return read_arrays(path, "cells")["cells"]
        except InputError:
            lights = [self._trunk.cells(seen).astype(np.float16) for seen in self._frames.variants(episode_file)]
            write_arrays(path, {"cells": (cells := np.stack(lights, axis=1))}, "cells")
            return cells

    def encode(self, episode_file: Path, student: Featurizer) -> Episode:
        """As `Featurizer.encode`, with the variants above."""
        episode, cells = Episode.read(episode_file, record=False), self(episode_file)
        pixels = np.concatenate([self._source.project(cells[:, :1]), student.project(cells)], axis=1)
        return replace(
            episode, observations={"state": student.standardised(episode.observations["state"]), "pixels": pixels}
        )


def reprojected(source: Featurizer, episodes: Iterable[np.ndarray]) -> Featurizer:
    """The projection under which cells of any light come nearest, by least squares, to the source's of their twin.

    The source's PCA kept what varies most, and much of that is light. Features keep their meaning, so the trained
    layers above still fit, and the anchors still hold.
    """
    if not source.fitted:
        return source
    rng, cameras = np.random.default_rng(0), source.layout.cameras
    size = len(source.fitted[f"{cameras[0]}.mean"]) + 1
    lit_by_lit, lit_by_twin = np.zeros((2, len(cameras), size, size))
    for cells in episodes:
        chosen = cells[rng.integers(len(cells), size=FRAMES_FITTED_PER_EPISODE)]
        with_bias = np.pad(chosen, [(0, 0)] * 4 + [(0, 1)], constant_values=1).astype(float)
        lit = np.moveaxis(with_bias, 2, 0).reshape(len(cameras), -1, with_bias.shape[-1])
        twin = np.moveaxis(np.broadcast_to(with_bias[:, :1], with_bias.shape), 2, 0).reshape(lit.shape)
        lit_by_lit, lit_by_twin = lit_by_lit + lit.swapaxes(1, 2) @ lit, lit_by_twin + lit.swapaxes(1, 2) @ twin
    fitted = dict(source.fitted)
    for name, moments, wanted in zip(cameras, lit_by_lit, lit_by_twin, strict=True):
        mean, basis = source.fitted[f"{name}.mean"], source.fitted[f"{name}.basis"]
        penalty = RIDGE * np.trace(moments) / size * np.eye(size)
        affine = np.linalg.solve(moments + penalty, wanted @ np.vstack([basis, -mean @ basis]))
        fitted[f"{name}.basis"] = affine[:-1].astype(np.float32)
        fitted[f"{name}.mean"] = (-affine[-1] @ np.linalg.pinv(affine[:-1])).astype(np.float32)
    return Featurizer(source.recipe, source.layout, fitted)
