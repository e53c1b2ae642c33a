"""HDRIs, lighting files, and what the real renderer makes of them."""

from functools import partial
from itertools import islice

import cv2
import numpy as np
import OpenEXR
import pytest
from mujoco import mjrf
from numpy.testing import assert_allclose, assert_array_equal

from rigs.cell import simulated_workcell
from rigs.cli import usb_task
from rohil_policies.hil.evaluation import trials
from rohil_sim.lighting import conditions
from rohil_sim.lighting.conditions import Lighting, Panorama, load_lights
from rohil_sim.lighting.sky import LUMINANCE, sky_and_lamps
from rohil_sim.mujoco.cubemap import Cubemap
from rohil_sim.mujoco.world import MujocoWorld
from rohil_workcell.bench import load_bench
from rohil_workcell.env import WorkcellEnv
from rohil_workcell.errors import InputError
from rohil_workcell.hdri import directions, read_hdri
from rohil_workcell.pose import Pose

GREY = np.ones((32, 64, 3), np.float32)


def write_exr(path, pixels, channels="RGB"):
    OpenEXR.File({"type": OpenEXR.scanlineimage}, {channels: np.ascontiguousarray(pixels, np.float32)}).write(str(path))
    return path


@pytest.fixture(scope="module")
def lights():
    return load_lights("test") | load_lights("tuning")


@pytest.fixture(scope="module")
def world():
    return MujocoWorld(usb_task(), load_bench(None))


def photograph(world, lighting, shift, seed=0):
    world.relight(lighting, shift)
    world.restart(seed)
    world.shuffle(seed)
    return world.photograph("wrist")


def from_above(world):
    """The scene of the last photograph, without noise."""
    return world.renderer.color(Pose(np.array([0.56, 0, 0.12]), np.diag([1.0, -1, -1])), (128, 128), 80).astype(float)


def test_both_formats_give_linear_rgb_with_the_sky_on_top(tmp_path):
    pixels = GREY.copy()
    pixels[0] = (64, 8, 2)
    cv2.imwrite(str(tmp_path / "a.hdr"), pixels[..., ::-1])
    assert_array_equal(read_hdri(tmp_path / "a.hdr"), pixels)
    pixels[5, 5] = -1
    assert_array_equal(read_hdri(write_exr(tmp_path / "a.exr", pixels)), pixels.clip(min=0))


def test_directions_cover_the_sphere():
    towards, solid_angles = directions(32, 64)
    assert_allclose(np.linalg.norm(towards, axis=-1), 1)
    assert_allclose([solid_angles.sum(), (solid_angles * towards[..., 2])[:16].sum()], [4 * np.pi, np.pi], rtol=0.01)
    assert_allclose([towards[0, 0], towards[16, 32], towards[16, 16]], np.eye(3)[[2, 0, 1]], atol=0.06)


@pytest.mark.parametrize(
    ("name", "write", "cause"),
    [
        ("a.exr", lambda path: None, "no such HDRI"),
        ("a.png", lambda path: path.touch(), "must be an .exr or .hdr"),
        ("a.exr", lambda path: path.write_text("text"), "not a readable"),
        ("a.exr", lambda path: path.write_bytes(write_exr(path, GREY).read_bytes()[:-20]), "not a readable"),
        ("a.hdr", lambda path: path.write_bytes(b"#?RADIANCE\n\n-Y 32 +X 64\n"), "not a readable"),
        ("a.hdr", lambda path: path.write_bytes(b"#?RADIANCE\n\n-Y 50000 +X 100000\n"), "resize it"),
        ("a.exr", lambda path: write_exr(path, GREY[:, :32]), "twice as wide"),
        ("a.exr", lambda path: write_exr(path, GREY[..., 0], "Y"), "no R, G and B"),
        ("a.exr", lambda path: write_exr(path, GREY * np.inf), "infinite"),
        ("a.exr", lambda path: write_exr(path, -GREY), "all black"),
    ],
)
def test_a_bad_hdri_is_named(tmp_path, capfd, name, write, cause):
    write(tmp_path / name)
    with pytest.raises(InputError, match=f"{name}: .*{cause}"):
        read_hdri(tmp_path / name)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("version: 2", "version"),
        ("version: 1", "gives no light"),
        ("lamp: []", "did you mean lamps"),
        ("lamps: [{azimuth_deg: 0, elevation_deg: -5, brightness: 1}]", "lamps.0.elevation_deg is '-5'"),
        ("hdri: {file: gone.exr}", "gone.exr: no such HDRI"),
        ("hdri: {file: a.exr, occluders: [{width_m: 0.2, spacing_m: 0.1}]}", "width_m must be below spacing_m"),
        ("hdri: {file: floor.exr}", "black above the horizon"),
    ],
)
def test_a_bad_lighting_file_is_named(tmp_path, text, cause):
    write_exr(tmp_path / "floor.exr", np.vstack([0 * GREY[:16], GREY[16:]]))
    (tmp_path / "mine.yaml").write_text(text)
    with pytest.raises(InputError, match=cause):
        load_lights(str(tmp_path / "mine.yaml"))


def test_a_missing_package_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(conditions, "BLENDER_DATA", tmp_path)
    with pytest.raises(InputError, match="apt install blender-data"):
        load_lights(str(tmp_path / "city.exr"))


def test_tuning_shares_no_light_with_the_test(lights):
    kinds = [name.split("_")[0] if not lights[name].hdri else "hdri" for name in conditions.built_in("test")]
    assert sorted(kinds) == ["hdri"] * 5 + ["spot"] * 3 + ["window"] * 2
    assert len(set(lights.values())) == 16
    assert len({light.hdri.file for light in lights.values() if light.hdri}) == 8


def test_the_sun_of_an_hdri_becomes_a_lamp_and_no_light_is_lost(tmp_path):
    pixels = GREY.copy()
    pixels[8, 32] = 1000
    sky, [key] = sky_and_lamps(Lighting(hdri=Panorama(file=write_exr(tmp_path / "a.exr", pixels), turn_deg=90)))
    assert_allclose([key.azimuth_deg, key.elevation_deg], [87, 42], atol=3)
    towards, solid_angles = directions(*sky.shape[:2])
    from_sky = np.sum(sky @ LUMINANCE * solid_angles * towards[..., 2].clip(min=0))
    assert from_sky + key.brightness * np.sin(np.radians(key.elevation_deg)) == pytest.approx(1, abs=0.04)


def test_an_even_sky_looks_the_same_in_every_surface():
    cubemap = Cubemap.of(2 * GREY)
    assert_allclose(np.vstack([cubemap.sharp, cubemap.rough, cubemap.harmonics[0]]), 2, rtol=0.01)
    assert_allclose(cubemap.harmonics[1:], 0, atol=0.01)


def test_a_shift_blends_linear_radiance(world, lights, monkeypatch):
    monkeypatch.setattr(mjrf, "RenderRequest", partial(_without_post_processing, mjrf.RenderRequest))
    lighting = Lighting(hdri=lights["forest"].hdri.model_copy(update={"key_gain": 5}))  # Dim enough not to clip.
    source, between, target = ((photograph(world, lighting, shift), from_above(world))[1] for shift in (0, 0.6, 1))
    unclipped = np.maximum(source, target) < 255
    assert unclipped.mean() > 0.9
    assert abs(source - target)[unclipped].mean() > 10
    assert np.quantile(abs(0.4 * source + 0.6 * target - between)[unclipped], 0.99) < 1.5


def _without_post_processing(make_request):
    request = make_request()
    request.post_processing = False
    return request


def test_light_changes_only_colour_and_leaves_no_trace(world, lights):
    source = photograph(world, None, 0)
    assert_array_equal(photograph(world, lights["forest"], 0).color, source.color)
    for name, lighting in lights.items():
        frame = photograph(world, lighting, 1)
        assert_array_equal(frame.depth, source.depth)
        grey = frame.color.mean(axis=-1)
        assert abs(frame.color.astype(float) - source.color).mean() > 15, name
        assert np.mean((grey > 12) & (grey < 250)) > 0.8, name
    assert_array_equal(photograph(world, None, 0).color, source.color)


@pytest.mark.parametrize("name", ["window_blinds", "spot_tungsten"])
def test_shadows_move_with_the_seed_and_the_time_since_the_start(world, lights, name):
    def after(seed, periods):
        photograph(world, lights[name], 1, seed)
        for _ in range(periods):
            world.wait_period()
        world.photograph("wrist")
        return from_above(world)

    first, later, other, again = after(1, 0), after(1, 15), after(2, 0), after(1, 15)
    assert_array_equal(later, again)
    assert min(abs(first - later).mean(), abs(first - other).mean()) > 3


def test_colour_is_the_same_without_depth(world, monkeypatch):
    with_depth = photograph(world, None, 0), world.photograph("wrist")
    monkeypatch.setattr(world, "sees_depth", False)
    without = photograph(world, None, 0), world.photograph("wrist")
    assert without[1].depth is None
    assert_array_equal(with_depth[1].color, without[1].color)


def test_starts_do_not_depend_on_what_the_policy_did_before():
    task = usb_task(cameras={}, episode_steps=15)

    def starts(action):
        cell = simulated_workcell(task)
        episodes = trials(WorkcellEnv(task, cell), lambda _: np.array(action, float), 3, cell.scene)
        return [(each.record["tool_pose"][0], cell.scene.sight().fixture.matrix) for each in islice(episodes, 3)]

    still, crashing = starts([0] * 6), starts([1, 1, 1, 0, 0, 1])
    assert_allclose(still, crashing, atol=1e-9)
    assert not np.allclose(still[0], still[1], atol=1e-4)
