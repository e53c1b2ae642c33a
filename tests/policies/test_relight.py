"""The embedded relighter and colour jitter, on a block whose shape and shadow are known."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from rigs.stored_runs import episode
from rohil_policies.compute import CPU
from rohil_policies.relight import shadows
from rohil_policies.relight.embedded import EmbeddedRelighter
from rohil_policies.relight.jitter import JitterRelighter
from rohil_policies.relight.maps import DIRECTIONS, MAP_SIZE, Illumination, generate_map
from rohil_policies.relight.response import to_color, to_radiance
from rohil_policies.relight.store import RelitFrames
from rohil_policies.relight.surface import LOOKING_DOWN, Surface
from rohil_workcell.errors import InputError

SIZE, FOCAL = 64, 80
BLOCK = np.s_[24:40, 24:40]


def filmed(depth_m=None, color=None, steps=2):
    """From 12 cm above a grey table, on which a block stands 2 cm high."""
    if depth_m is None:
        depth_m = np.full((SIZE, SIZE), 0.12)
        depth_m[BLOCK] = 0.1
    intrinsics = np.array([[FOCAL, 0, 31.5], [0, FOCAL, 31.5], [0, 0, 1]])
    record = {"depth": np.uint16(np.rint(depth_m * 1e4)), "intrinsics": intrinsics, "pose": LOOKING_DOWN}
    color = np.full((SIZE, SIZE, 3), 120, np.uint8) if color is None else color
    plain = episode(steps)
    return replace(
        plain,
        observations=plain.observations | {"wrist": np.stack([color] * (steps + 1))},
        record={f"wrist.{key}": np.stack([array] * (steps + 1)) for key, array in record.items()},
    )


def relit(recorded, relighter=None, number=0):
    """Observations × lights × pixels."""
    return np.array(list((relighter or EmbeddedRelighter(4)).relight(recorded, number, "wrist")), float)


def lit_by(to_lamp, surface, tool=None):
    points, facing = torch.tensor(surface.points), torch.tensor(np.tensordot(to_lamp, surface.normals, 1))
    hand = None if tool is None else shadows.hand_edges(tool[None], CPU)
    lamp = shadows.Shadows(to_lamp, np.random.default_rng(0), CPU)
    return lamp.lit(points[:, None].float(), facing[None].float(), hand)[0].numpy()


def test_every_grey_level_survives_the_camera_curve():
    levels = np.arange(256, dtype=np.uint8).reshape(16, 16, 1).repeat(3, axis=2)
    assert np.array_equal(to_color(torch.tensor(to_radiance(levels))), levels)


def test_normals_of_a_slope_survive_noise_and_holes():
    rng, slope = np.random.default_rng(0), 0.5
    depth = np.broadcast_to(0.12 / (1 + slope * (np.arange(SIZE) - 31.5) / FOCAL), (SIZE, SIZE)).copy()
    depth += rng.normal(0, 0.0003, depth.shape)
    depth[rng.random(depth.shape) < 0.15] = 0
    depth[10:14, 10:20] = 0
    surface = Surface.of(filmed(depth), "wrist", 0)
    assert np.isfinite(surface.albedo).all()
    errors = np.degrees(np.arccos(np.tensordot([-slope, 0, 1] / np.hypot(slope, 1), surface.normals, 1).clip(max=1)))
    assert np.median(errors) < 8


def test_no_normal_spans_a_silhouette():
    assert np.mean(Surface.of(filmed(), "wrist", 0).normals[2] < 0.99) < 0.003


def test_albedo_loses_a_soft_shadow_and_keeps_paint():
    color = np.broadcast_to(np.interp(np.arange(SIZE), [26, 38], [150, 115])[:, None], (SIZE, SIZE, 3)).astype(np.uint8)
    color[4:12, 4:12] = (150, 30, 30)
    surface = Surface.of(filmed(np.full((SIZE, SIZE), 0.12), color), "wrist", 0)
    shadow_before, shadow = (
        np.log(image[1, 45, 22] / image[1, 45, 42]) for image in (surface.radiance, surface.albedo)
    )
    assert abs(shadow) < shadow_before / 2
    assert surface.albedo[1, 8, 8] < 0.2 * surface.albedo[1, 20, 8]


def test_a_block_casts_its_shadow_away_from_the_lamp(monkeypatch):
    monkeypatch.setattr(shadows, "_room_cookie", lambda _: np.ones((8, 8), np.float32))
    to_lamp, surface = np.array([1, 0, 1]) / np.sqrt(2), Surface.of(filmed(), "wrist", 0)
    lit = lit_by(to_lamp, surface)[32]
    assert lit[15:21].max() < 0.1
    assert min(lit[:8].min(), lit[28:].min()) > 0.9
    hand_in_the_way = np.diag([1.0, -1, -1, 1])
    hand_in_the_way[:3, 3] = (0.1, 0, 0)
    assert lit_by(to_lamp, surface, hand_in_the_way)[32, 45:].max() < 0.1


@given(st.integers(0, 2**32 - 1))
def test_lamps_and_soft_light_are_finite_and_light_a_table_about_as_the_map_does(seed):
    light = Illumination.of(generate_map(np.random.default_rng(seed)))
    on_a_table = light.soft @ (1, 0, 0, 1) + sum(towards[2] * color for towards, color in light.lamps)
    assert on_a_table.mean() == pytest.approx(1, rel=0.35)


def test_the_lamp_of_a_map_is_found_with_its_colour():
    radiance = np.full((*MAP_SIZE, 3), 0.01)
    radiance[8, 20] = (900, 300, 100)
    ((towards, color),) = Illumination.of(radiance).lamps
    assert_allclose(towards, DIRECTIONS[8, 20], atol=0.01)
    assert_allclose(color / color[2], (9, 3, 1), rtol=0.02)


@pytest.mark.parametrize("lacking", [(), ("depth",), ("depth", "pose", "intrinsics")])
def test_a_light_holds_along_an_episode_and_each_is_another(lacking):
    recorded = filmed()
    recorded = replace(
        recorded, record={key: array for key, array in recorded.record.items() if key[6:] not in lacking}
    )
    frames = relit(recorded)
    assert frames.shape == (3, 4, SIZE, SIZE, 3)
    assert abs(frames[0] - frames[2]).mean() < 1.5
    everything = np.concatenate([frames[0], relit(recorded, number=1)[0]])
    assert min(abs(a - b).mean() for index, a in enumerate(everything) for b in everything[:index]) > 4
    assert np.array_equal(frames, relit(recorded))


def test_a_frame_of_nothing_but_holes_is_relit_as_one_without_depth():
    without = relit(filmed(), EmbeddedRelighter(4, depth=False))
    assert np.array_equal(relit(filmed(np.zeros((SIZE, SIZE)))), without)
    assert not np.array_equal(relit(filmed()), without)


def test_a_users_map_gives_its_colour():
    red = np.broadcast_to(np.array([1, 0.1, 0.1]), (*MAP_SIZE, 3))
    means = relit(filmed(), EmbeddedRelighter(4, [red])).mean(axis=(0, 2, 3))
    assert (means[:, 0] > means[:, 2] + 15).all()


def test_jitter_changes_colours_and_casts_no_shadow():
    frames = relit(filmed(), JitterRelighter(4))
    assert frames.std(axis=(2, 3)).max() == 0
    assert frames.mean(axis=(2, 3)).std() > 15


def test_stored_frames_come_back_beside_the_episodes_own_state(tmp_path):
    recorded, file, store = filmed(), tmp_path / "000000.safetensors", RelitFrames(tmp_path / "relit", ["wrist"])
    recorded.write(file)
    assert store.add(file, EmbeddedRelighter(4)) == 12
    original, *twins = store.variants(file)
    assert np.array_equal(original["wrist"], recorded.observations["wrist"])
    assert all(np.array_equal(twin["state"], original["state"]) for twin in twins)
    assert abs(np.stack([twin["wrist"] for twin in twins], axis=1) - relit(recorded)).mean() < 2
    filmed(steps=3).write(file)
    with pytest.raises(InputError, match="do not fit the episode"):
        list(store.variants(file))


@pytest.mark.parametrize("height_m", [0.12, 0.3, 0.8])
def test_an_empty_table_casts_no_shadow_on_itself_from_any_height(monkeypatch, height_m):
    monkeypatch.setattr(shadows, "_room_cookie", lambda _: np.ones((8, 8), np.float32))
    surface = Surface.of(filmed(np.full((SIZE, SIZE), height_m)), "wrist", 0)
    for elevation in np.radians([20, 45, 65]):
        to_lamp = np.array([0.6 * np.cos(elevation), 0.8 * np.cos(elevation), np.sin(elevation)])
        assert lit_by(to_lamp, surface).mean() > 0.99


def test_another_episode_under_the_same_number_is_relit_anew(tmp_path):
    file, store = tmp_path / "000000.safetensors", RelitFrames(tmp_path / "relit", ["wrist"])
    filmed().write(file)
    store.add(file, JitterRelighter(4))
    (cached := store.path / "cache/any" / file.name).parent.mkdir(parents=True)
    cached.touch()
    assert not store.missing([file])
    replace(filmed(), action=np.ones((2, 6), np.float32)).write(file)
    assert store.missing([file]) == [file]
    store.add(file, JitterRelighter(4))
    assert not (store.missing([file]) or cached.exists())
