"""Hardening a success classifier, on the relit twins of the episodes that it was made from."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from rohil_policies.classifier import Classifier, Report, fit_classifier, labels_of, split_episodes
from rohil_policies.data.episode import Episode
from rohil_policies.data.tensors import Arrays
from rohil_policies.finetune.offline import extract
from rohil_policies.finetune.twins import ORIGINAL, TwinCells, reprojected
from rohil_policies.relight.store import RelitFrames
from rohil_policies.work import Progress


def harden_classifier(
    source: Classifier, episodes: Sequence[Path], frames: RelitFrames, seed: int, progress: Progress
) -> tuple[Classifier, Report]:
    """It starts from the source's weights. Its threshold and its report count every light."""
    rng, twins = np.random.default_rng(seed), TwinCells(frames, source.featurizer)
    torch.manual_seed(seed)
    labels = {path: labels_of(Episode.read(path, observations=False)) for path in episodes}
    parts = split_episodes(labels, rng)
    extract(twins, episodes, progress)
    classifier = Classifier(reprojected(source.featurizer, map(twins, parts[0])))
    classifier.network.load_state_dict(source.network.state_dict())

    def under_every_light(path: Path) -> tuple[Arrays, np.ndarray]:
        seen = twins.encode(path, classifier.featurizer).observations
        pixels = seen["pixels"][:, ORIGINAL:]
        lights = pixels.shape[1]
        features = {"state": seen["state"].repeat(lights, axis=0), "pixels": pixels.reshape(-1, *pixels.shape[2:])}
        return features, labels[path].repeat(lights)

    return classifier, fit_classifier(classifier, parts, under_every_light, rng)
