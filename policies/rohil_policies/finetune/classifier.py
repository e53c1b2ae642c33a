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

Relit = tuple[Sequence[Path], RelitFrames]
"""Episodes, and the set that holds their twins."""


def harden_classifier(
    source: Classifier, collected: Relit, corrections: Relit, seed: int, progress: Progress
) -> tuple[Classifier, Report]:
    """It starts from the source's weights, and fits all corrections. Its threshold and its report count every light."""
    rng, twins = np.random.default_rng(seed), dict[Path, TwinCells]()
    torch.manual_seed(seed)
    for episodes, frames in (collected, corrections):
        extract(cells := TwinCells(frames, source.featurizer), episodes, progress)
        twins |= dict.fromkeys(episodes, cells)
    labels = {path: labels_of(Episode.read(path, observations=False)) for path in twins}
    fitting, choosing, held_out = split_episodes({path: labels[path] for path in collected[0]}, rng)
    fitting += corrections[0]
    classifier = Classifier(reprojected(source.featurizer, (twins[path](path) for path in fitting)))
    classifier.network.load_state_dict(source.network.state_dict())

    def under_every_light(path: Path) -> tuple[Arrays, np.ndarray]:
        seen = twins[path].encode(path, classifier.featurizer).observations
        pixels = seen["pixels"][:, ORIGINAL:]
        lights = pixels.shape[1]
        features = {"state": seen["state"].repeat(lights, axis=0), "pixels": pixels.reshape(-1, *pixels.shape[2:])}
        return features, labels[path].repeat(lights)

    return classifier, fit_classifier(classifier, (fitting, choosing, held_out), under_every_light, rng)
