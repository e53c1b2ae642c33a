"""Fine-tuning a checkpoint on relit twins, and telling without a robot whether it went well."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

from rohil_policies.compute import CPU, device_of
from rohil_policies.data.episode import Episode
from rohil_policies.data.tensors import Arrays
from rohil_policies.finetune.anchors import AnchoredSac
from rohil_policies.finetune.irr import RetentionReplay
from rohil_policies.finetune.settings import Finetuning
from rohil_policies.finetune.twins import FIRST_RELIT, ORIGINAL, TWIN, TwinCells, reprojected
from rohil_policies.hil.features import Featurizer, Layout
from rohil_policies.hil.networks import Agent
from rohil_policies.hil.policy import Policy
from rohil_policies.hil.sac import weights_of
from rohil_policies.relight.store import RelitFrames
from rohil_policies.work import Progress, threads, tracked

HOLD_OUT_EVERY, MAX_HELD_OUT = 15, 20
CURVE_POINTS = 10


@dataclass(frozen=True)
class Drift:
    """Distances between actions, as a root mean square in which 1 is a full step."""

    updates: int
    original: float
    """From the source policy's, both on the recorded frames."""
    relit: float
    """From the source policy's on the recorded frames, to this one's on their relit twins."""
    sensitivity: float
    """Between this policy's own, on the recorded frames and on their twins. This is what light alone does."""
    grips: float | None
    """With a gripper, the share of frames, recorded or relit, on which the grip is not the source policy's."""


@dataclass(frozen=True, eq=False)
class Finetuned:
    weights: Arrays
    featurizer: Featurizer
    held_out: list[Path]
    drifts: list[Drift]
    """On those episodes, and so under lights that were not trained on. The first is the source policy's own."""


def finetune(
    source: Policy,
    episodes: Sequence[Path],
    frames: RelitFrames,
    settings: Finetuning,
    seed: int,
    progress: Progress,
    device: torch.device = CPU,
) -> Finetuned:
    torch.manual_seed(seed)
    recipe, layout = source.featurizer.recipe, source.featurizer.layout
    held_out = _held_out(episodes)
    fitted_on, twins = [path for path in episodes if path not in held_out], TwinCells(frames, source.featurizer, device)
    extract(twins, episodes, progress)
    student = reprojected(source.featurizer, map(twins, fitted_on)) if settings.reproject else source.featurizer
    replay = RetentionReplay(recipe, settings, np.random.default_rng(seed), device)
    for path in tracked("loading", fitted_on, len(fitted_on), progress):
        replay.add(twins.encode(path, student))

    sac = AnchoredSac(recipe, layout, settings, weights_of(source.agent), device)
    wanted = [_actions(sac.average, twins.encode(path, source.featurizer)) for path in held_out]
    unseen = [twins.encode(path, student) for path in held_out]
    drifts = [_drift(0, wanted, wanted, layout)] if held_out else []
    for done in tracked("updates", range(1, settings.updates + 1), settings.updates, progress):
        sac.update(replay.sample())
        if held_out and (settings.updates - done) % max(settings.updates // CURVE_POINTS, 1) == 0:
            drifts.append(_drift(done, [_actions(sac.average, episode) for episode in unseen], wanted, layout))
    return Finetuned(weights_of(sac.average), student, held_out, drifts)


def extract(twins: TwinCells, episodes: Sequence[Path], progress: Progress) -> None:
    """Fill the cache, on all cores."""
    with threads() as pool:
        list(tracked("features", pool.map(lambda path: len(twins(path)), episodes), len(episodes), progress))


def _held_out(episodes: Sequence[Path]) -> list[Path]:
    """Never the first demonstration, which may be the only one."""
    first = next(path for path in episodes if Episode.read(path, observations=False, record=False).demonstration)
    others = [path for path in episodes if path != first]
    return others[:: -max(HOLD_OUT_EVERY, len(others) // MAX_HELD_OUT)]


@torch.inference_mode()
def _actions(agent: Agent, episode: Episode) -> np.ndarray:
    """Observations × variants × actions."""
    state, pixels = (torch.from_numpy(episode.observations[name]).to(device_of(agent)) for name in ("state", "pixels"))
    return torch.stack([agent.act(state, seen, explore=False) for seen in pixels.unbind(1)], 1).cpu().numpy()


def _drift(updates: int, actions: list[np.ndarray], source_actions: list[np.ndarray], layout: Layout) -> Drift:
    own, source = np.concatenate(actions), np.concatenate(source_actions)[:, [TWIN]]
    before, after = own[:, [ORIGINAL]], own[:, FIRST_RELIT:]
    original, relit, sensitivity = (
        round(float(np.sqrt(np.square(difference[..., : layout.motion_size]).mean())), 4)
        for difference in (before - source, after - source, after - before)
    )
    grips = round(float(np.mean(own[:, ORIGINAL:, -1] != source[..., -1])), 4) if layout.gripper else None
    return Drift(updates, original, relit, sensitivity, grips)
