"""A success classifier, learned from the operator's button."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import torch
from torch import nn
from torch.nn import functional as F

from rohil_policies.data.episode import Episode
from rohil_policies.data.tensors import Arrays, nest, read_arrays, unnest, write_arrays
from rohil_policies.hil.features import Featurizer, Layout
from rohil_policies.hil.networks import Encoder
from rohil_policies.hil.recipes import Recipe
from rohil_policies.hil.sac import tensors_of, weights_of
from rohil_workcell.errors import InputError

# Part of the file format: a stored classifier is rebuilt from these.
ENCODER = Recipe(trunk_stages=2, grid=8, whitened_channels=32, shifts=0, spatial_embeddings=0, width=64)
UPDATES, BATCH_PER_CLASS = 1000, 64
REACTION_S = 0.5
"""A person presses late, so the frames this long before a press have no label."""
MIN_EPISODES_PER_CLASS = 5
UNLABELLED = -1

Split = tuple[list[Path], list[Path], list[Path]]


def labels_of(episode: Episode) -> np.ndarray:
    """For each observation: 1 from the success button on, 0 before it or if the operator said failure."""
    pressed, times = episode.record["success_button"], episode.record["time"]
    labels = np.full(len(times), UNLABELLED)
    if pressed.any():
        labels[times < times[pressed.argmax()] - REACTION_S - 1e-6] = 0
        labels[pressed.argmax() :] = 1
    elif episode.terminated[-1] and not episode.succeeded:
        labels[:] = 0
    return labels


class _Network(nn.Module):
    def __init__(self, layout: Layout) -> None:
        super().__init__()
        self.encoder = Encoder(ENCODER, layout)
        self.head = nn.Sequential(nn.Linear(self.encoder.size, 64), nn.Tanh(), nn.Linear(64, 1))

    def forward(self, features: Arrays) -> torch.Tensor:
        state, pixels = torch.from_numpy(features["state"]), torch.from_numpy(features["pixels"])
        return self.head(self.encoder(state, pixels))[:, 0]


class Classifier:
    def __init__(self, featurizer: Featurizer, threshold: float = 0.0) -> None:
        self.featurizer, self.network = featurizer, _Network(featurizer.layout)
        self.threshold = threshold
        """A logit."""

    def __call__(self, observation: Arrays) -> bool:
        return bool(self.logit(observation) > self.threshold)

    def logit(self, observation: Arrays) -> np.float32:
        return self.logits(self.featurizer({name: array[None] for name, array in observation.items()}))[0]

    @torch.inference_mode()
    def logits(self, features: Arrays) -> np.ndarray:
        return self.network(features).numpy()

    def write(self, path: Path) -> None:
        arrays = nest("network", weights_of(self.network)) | nest("features", self.featurizer.fitted)
        write_arrays(path, arrays | {"threshold": np.array(self.threshold)}, "classifier")

    @classmethod
    def read(cls, path: Path, layout: Layout) -> Self:
        arrays = read_arrays(path, "classifier")
        classifier = cls(Featurizer(ENCODER, layout, unnest("features", arrays)), float(arrays["threshold"]))
        classifier.network.load_state_dict(tensors_of(unnest("network", arrays)))
        return classifier


@dataclass(frozen=True)
class Report:
    """On frames of episodes that chose neither the weights nor the threshold."""

    precision: float | None
    recall: float
    threshold: float
    """As a probability."""
    episodes: int
    held_out_episodes: int
    held_out_frames: int


def train_classifier(
    collected: Sequence[Path], corrections: Sequence[Path], layout: Layout, seed: int
) -> tuple[Classifier, Report]:
    """Corrections are what the last classifier got wrong, so all of them are trained on."""
    rng = np.random.default_rng(seed)
    torch.manual_seed(seed)
    labels = {path: labels_of(Episode.read(path, observations=False)) for path in (*collected, *corrections)}
    fitting, choosing, held_out = split_episodes({path: labels[path] for path in collected}, rng)
    fitting += [path for path in corrections if (labels[path] != UNLABELLED).any()]
    classifier = Classifier(Featurizer.fit(ENCODER, layout, (Episode.read(path, record=False) for path in fitting)))

    def labelled(path: Path) -> tuple[Arrays, np.ndarray]:
        return classifier.featurizer(Episode.read(path, record=False).observations), labels[path]

    return classifier, fit_classifier(classifier, (fitting, choosing, held_out), labelled, rng)


def fit_classifier(
    classifier: Classifier,
    split: Split,
    labelled: Callable[[Path], tuple[Arrays, np.ndarray]],
    rng: np.random.Generator,
) -> Report:
    """`labelled` gives an episode's features and their labels."""
    fitting, choosing, held_out = split

    def examples(paths: list[Path]) -> tuple[Arrays, np.ndarray]:
        parts, labels = zip(*map(labelled, paths), strict=True)
        answers = np.concatenate(labels)
        known = answers != UNLABELLED
        return {name: np.concatenate([part[name] for part in parts])[known] for name in parts[0]}, answers[known] == 1

    _fit(classifier.network, *examples(fitting), rng)
    features, truth = examples(choosing)
    classifier.threshold = cautious_threshold(classifier.logits(features), truth)
    features, truth = examples(held_out)
    said = classifier.logits(features) > classifier.threshold
    return Report(
        precision=float(truth[said].mean()) if said.any() else None,
        recall=float(said[truth].mean()),
        threshold=float(torch.tensor(classifier.threshold).sigmoid()),
        episodes=len(fitting) + len(choosing) + len(held_out),
        held_out_episodes=len(held_out),
        held_out_frames=len(truth),
    )


def cautious_threshold(logits: np.ndarray, truth: np.ndarray) -> float:
    """Above every failure, and half-way to a typical success: a policy learns to exploit a false positive."""
    worst_failure = max(float(logits[~truth].max()), 0.0)
    return max(worst_failure, (worst_failure + float(np.median(logits[truth]))) / 2)


def split_episodes(labels: dict[Path, np.ndarray], rng: np.random.Generator) -> Split:
    """Three fifths to fit, one to choose the threshold and one to report on, each with both classes."""
    successes = [path for path, frames in labels.items() if (frames == 1).any()]
    failures = [path for path, frames in labels.items() if frames.max() == 0]
    if min(len(successes), len(failures)) < MIN_EPISODES_PER_CLASS:
        raise InputError(
            f"{len(successes)} episodes are labelled success and {len(failures)} failure; "
            f"a classifier needs at least {MIN_EPISODES_PER_CLASS} of each, so collect more"
        )
    order = [paths[index] for paths in (successes, failures) for index in rng.permutation(len(paths))]
    return [path for index, path in enumerate(order) if index % 5 > 1], order[0::5], order[1::5]


def _fit(network: _Network, features: Arrays, truth: np.ndarray, rng: np.random.Generator) -> None:
    optimizer = torch.optim.AdamW(network.parameters(), 1e-3, weight_decay=0.1, fused=True)
    classes = np.flatnonzero(truth), np.flatnonzero(~truth)
    for _ in range(UPDATES):
        rows = np.concatenate([rng.choice(members, BATCH_PER_CLASS) for members in classes])
        logits = network({name: array[rows] for name, array in features.items()})
        loss = F.binary_cross_entropy_with_logits(logits, torch.from_numpy(truth[rows]).float())
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
