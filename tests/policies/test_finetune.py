"""Illumination-Retention Replay, the anchors and the new projection, on features whose answers are known."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose

from rigs.stored_runs import episode
from rohil_policies.finetune.anchors import AnchoredSac, anchor_share, grip_anchor, kl_anchor, mean_anchor
from rohil_policies.finetune.irr import RetentionReplay
from rohil_policies.finetune.settings import Finetuning
from rohil_policies.finetune.twins import FIRST_RELIT, ORIGINAL, TWIN, reprojected
from rohil_policies.hil.features import Featurizer, Layout
from rohil_policies.hil.networks import Agent, Keypoints
from rohil_policies.hil.recipes import RECIPES
from rohil_policies.hil.sac import weights_of

RECIPE = RECIPES["default"].model_copy(update={"grid": 2, "whitened_channels": 4, "width": 16, "return_steps": 1})
LAYOUT = Layout(("wrist",), 3, 6, False)
VARIANTS, HALF = 6, RECIPE.batch_size // 2


def replay_of(settings, pixels_of=lambda: np.arange(VARIANTS)[:, None, None, None]):
    """By default a pixel holds its variant's number. The state is 1 in a demonstration."""
    replay = RetentionReplay(RECIPE, settings, np.random.default_rng(0))
    for shown in (True, False):
        pixels = np.broadcast_to(pixels_of(), (31, VARIANTS, 1, 4, 4)).astype(np.float16)
        observations = {"state": np.full((31, 3), shown, np.float32), "pixels": pixels}
        replay.add(replace(episode(30, operator_steps=30 * shown, demonstration=shown), observations=observations))
    return replay


def lights_of(pixels):
    return pixels[:, 0, 0, 0].numpy()


@pytest.mark.parametrize("retention", [0, 0.25, 0.75, 1])
def test_a_batch_is_alpha_original_and_the_rest_relit_then_all_demonstrations(retention):
    replay = replay_of(Finetuning(retention=retention))
    batches = [replay.sample() for _ in range(30)]
    for batch in batches:
        assert batch.state[:, 0].tolist() == [0] * HALF + [1] * HALF
        assert np.mean(lights_of(batch.pixels)[:HALF] == ORIGINAL) == retention
        assert torch.equal(batch.pixels, batch.next_pixels)
    shown = np.concatenate([lights_of(batch.pixels)[HALF:] for batch in batches]).astype(int)
    assert_allclose(np.bincount(shown) / len(shown), [0] + [1 / 5] * 5, atol=0.03)


def test_without_irr_nothing_keeps_the_original_light():
    assert lights_of(replay_of(Finetuning(irr=False)).sample().pixels).min() == FIRST_RELIT


def test_the_frozen_copy_sees_demonstrations_only_and_their_twins_unless_told_otherwise():
    assert lights_of(replay_of(Finetuning()).sample().anchor_pixels).tolist() == [TWIN] * HALF
    assert len(replay_of(Finetuning(anchor_on="all")).sample().anchor_pixels) == 2 * HALF
    batch = replay_of(Finetuning(anchor_sees="relit")).sample()
    assert torch.equal(batch.anchor_pixels, batch.pixels[HALF:])


def test_swapping_light_spares_original_frames_and_holds_across_a_step():
    batch = replay_of(Finetuning(retention=0.5, light_swapping=0.3)).sample()
    assert (lights_of(batch.pixels)[: HALF // 2] == ORIGINAL).all()
    assert np.mean(lights_of(batch.pixels)[HALF // 2 : HALF] % 1 != 0) > 0.5
    assert torch.equal(batch.pixels, batch.next_pixels)


def test_the_anchors_distances_and_decay_worked_by_hand():
    policy, frozen = (torch.tensor([[1.0, 0]]), torch.tensor([[1.0, 2]])), (torch.tensor([[3.0, 0]]), torch.ones(1, 2))
    assert mean_anchor(policy, frozen) == 4
    assert kl_anchor(policy, frozen).item() == pytest.approx(2 + np.log(2) + 1 / 8 - 1 / 2)
    held = torch.tensor([[0.5, 0.51, 0.49]])
    assert (
        grip_anchor(torch.tensor([[0.1, 0.3, 0.1]]), held)
        < 1e-3
        < 9
        < grip_anchor(torch.tensor([[0.3, 0.1, 0.1]]), held)
    )
    settings = Finetuning(updates=100, final_anchor_share=0.2)
    assert [anchor_share(settings, updates) for updates in (0, 50, 100)] == pytest.approx([1, 0.6, 0.2])


def drifts(**changes):
    """Of the embedding and of the action, from the source's on the twin, after some updates on relit frames."""
    torch.manual_seed(0)
    rng, source = np.random.default_rng(0), Agent(RECIPE, LAYOUT).requires_grad_(False)
    casts = rng.normal(0, 1, (VARIANTS, 1, 1, 1)) * (np.arange(VARIANTS) >= FIRST_RELIT)[:, None, None, None]
    settings = Finetuning(updates=80, learning_rate=3e-3, **{"feature_anchor": 0, "action_anchor": 0} | changes)
    replay = replay_of(settings, lambda: rng.normal(0, 1, (31, 1, 1, 4, 4)) + casts)
    sac = AnchoredSac(RECIPE, LAYOUT, settings, weights_of(source))
    for _ in range(settings.updates):
        sac.update(replay.sample())
    batch = replay.sample()
    own, wanted = (
        sac.agent.encoder(batch.state, batch.pixels)[HALF:],
        source.encoder(batch.state[HALF:], batch.anchor_pixels),
    )
    return np.array(
        [(own - wanted).square().mean().item(), mean_anchor(sac.agent.actor(own), source.actor(wanted)).item()]
    )


def test_each_anchor_holds_what_it_is_for():
    free = drifts()
    assert drifts(feature_anchor=5)[0] < free[0] / 5
    assert drifts(action_anchor=20)[1] < free[1] / 5
    assert drifts(action_anchor=20, action_distance="kl")[1] < free[1] / 5


def test_the_new_projection_ignores_light_and_keeps_the_meaning_of_features():
    rng = np.random.default_rng(0)
    scene, light = rng.normal(0, 1, (2, 3, 12))
    fitted = {
        "wrist.mean": rng.normal(0, 1, 12),
        "wrist.basis": rng.normal(0, 1, (12, 4)),
        "wrist.weights": np.ones((4, 1)),
    }
    source = Featurizer(RECIPE, LAYOUT, fitted)

    def cells():
        lit = rng.normal(0, 1, (20, 5, 1, 4, 3)) * (np.arange(5) > 0)[:, None, None, None]
        return 2 + rng.normal(0, 1, (20, 1, 1, 4, 3)) @ scene + lit @ light

    fresh = cells()
    wanted, student = source.project(fresh[:, :1]), reprojected(source, [cells() for _ in range(20)])
    assert abs(source.project(fresh) - wanted).mean() > 1
    assert abs(student.project(fresh) - wanted).mean() < 0.05


def test_a_keypoint_follows_what_it_detects():
    head, grid = Keypoints(3, 1, 1), torch.zeros(2, 9, 1)
    torch.nn.init.ones_(head.detectors.weight)
    grid[0, 2], grid[1, 7] = 20, 20
    assert_allclose(head(grid).detach()[:, :2], [[-1, 1], [1, 0]], atol=1e-3)
