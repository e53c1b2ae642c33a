"""The RealSense driver, on real pyrealsense2 with a software device."""

import subprocess
import sys
import time
from contextlib import ExitStack, closing

import numpy as np
import pyrealsense2 as rs
import pytest

from rigs.realsense import SQUARE, SQUARE_M, WALL_M, RealSenseRig, write_recording
from rohil_workcell.bench import CameraSetup
from rohil_workcell.drivers.realsense import RealSenseCamera
from rohil_workcell.errors import DeviceError


@pytest.fixture
def plug(eventually):
    with ExitStack() as stack:

        def plug(settings=None, **options):
            rig = stack.enter_context(RealSenseRig(**options))
            camera = RealSenseCamera("wrist", rig.setup.model_copy(update=settings), rig.context)
            stack.enter_context(closing(camera))
            eventually(camera.read)
            return rig, camera

        yield plug


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    return write_recording(tmp_path_factory.mktemp("recording") / "wrist.db3", frames=15)


@pytest.mark.parametrize(("model", "distortion"), [("D435", None), ("D405", (-0.25, 0, 0, 0, 0))])
def test_colour_and_depth_both_obey_the_pinhole_matrix(plug, model, distortion):
    frame = plug(model=model, distortion=distortion)[1].read()
    corners = (frame.intrinsics @ np.vstack([SQUARE, [1, 1]]))[:2]
    green = frame.color[..., 1] > frame.color[..., 0]
    for square in green, np.isclose(frame.depth, SQUARE_M):
        rows, columns = square.nonzero()
        found = [[columns.min(), columns.max()], [rows.min(), rows.max()]]
        np.testing.assert_allclose(found, corners, atol=2)
    assert np.median(frame.depth) == pytest.approx(WALL_M)


@pytest.mark.parametrize(("model", "exposure"), [("D435", 80), ("D405", 8000)])
def test_exposure_is_fixed_in_the_sensors_own_unit_and_again_after_a_replug(plug, eventually, model, exposure):
    rig, camera = plug({"exposure_us": 8000, "white_balance_k": 5004}, model=model)
    wanted = {
        rs.option.enable_auto_exposure: 0,
        rs.option.enable_auto_white_balance: 0,
        rs.option.exposure: exposure,
        rs.option.white_balance: 5000,
    }
    assert {option: rig.option(option) for option in wanted} == wanted
    rig.unplug()
    time.sleep(1.8)  # Long enough to have looked for it in vain.
    replugged_at = time.time()
    assert camera.read().stamp < replugged_at - 1.5
    rig.replug()
    eventually(lambda: camera.read().stamp > replugged_at)
    assert {option: rig.option(option) for option in wanted} == wanted


def test_one_read_skips_to_the_newest_frame_and_keeps_its_capture_time(plug):
    rig, camera = plug()
    rig.latency_s = 0.08
    time.sleep(0.3)
    rig.freeze()
    time.sleep(0.5)
    frame = camera.read()
    assert frame.stamp == pytest.approx(rig.sent_at, abs=1e-4, rel=0)
    assert camera.read() is frame


def test_a_frozen_image_stays_recognisable_and_the_stream_resumes(plug, eventually):
    rig, camera = plug(model="D405")

    def next_color():
        since = time.time()
        eventually(lambda: camera.read().stamp > since)
        return camera.read().color

    rig.freeze(repeat_image=True)
    frozen = next_color()
    assert np.array_equal(next_color(), frozen)
    rig.thaw()
    assert not np.array_equal(next_color(), frozen)


def test_frames_that_nobody_reads_are_not_aligned(plug, eventually, monkeypatch):
    rig, camera = plug()
    calls, process = [], rs.align.process
    monkeypatch.setattr(rs.align, "process", lambda *arguments: calls.append(1) or process(*arguments))
    later = time.time() + 0.4
    eventually(lambda: rig.sent_at > later)
    camera.read()
    assert len(calls) == 1


def test_kept_frames_do_not_use_up_the_librarys_pool(plug, eventually):
    camera, kept = plug()[1], set()
    eventually(lambda: kept.add(camera.read()) or len(kept) > 40)
    assert len({frame.color.tobytes() for frame in kept}) == len(kept)


def test_cameras_are_told_apart_by_serial(plug):
    first, _ = plug(serial="111")
    second, _ = plug({"exposure_us": 2000}, serial="222", context=first.context)
    assert (first.option(rs.option.exposure), second.option(rs.option.exposure)) == (100, 20)


@pytest.mark.parametrize(
    ("settings", "message"),
    [({"serial": "999"}, "wrist.*serial 999; present: 123456"), ({"fps": 90}, "wrist.*160×120 and 90 fps")],
)
def test_a_missing_camera_or_mode_is_named(settings, message):
    with RealSenseRig() as rig, pytest.raises(DeviceError, match=message):
        RealSenseCamera("wrist", rig.setup.model_copy(update=settings), rig.context)


def test_a_recording_loops_and_is_stamped_now(recording, eventually):
    began, frames = time.time(), set()
    with closing(RealSenseCamera("wrist", recording)) as camera:
        eventually(camera.read)
        eventually(lambda: frames.add(camera.read()) or len(frames) > 40)
    assert 5 < len({frame.color.tobytes() for frame in frames}) < 25
    assert min(frame.stamp for frame in frames) > began
    assert np.median(frames.pop().depth) == pytest.approx(WALL_M)


def test_another_process_plays_a_recording_and_exits_cleanly(recording):
    script = f"""
from rohil_workcell.bench import CameraSetup
from rohil_workcell.drivers.realsense import RealSenseCamera, time
camera = RealSenseCamera("wrist", CameraSetup.model_validate_json({recording.model_dump_json()!r}))
while camera.read() is None:
    time.sleep(0.01)
camera.close()
"""
    subprocess.run([sys.executable, "-c", script], check=True, timeout=60)


@pytest.mark.parametrize("content", [None, b"not a recording"])
def test_a_bad_recording_is_named(tmp_path, content):
    path = tmp_path / "broken.db3"
    if content:
        path.write_bytes(content)
    with pytest.raises(DeviceError, match=r"wrist.*broken\.db3"):
        RealSenseCamera("wrist", CameraSetup(recording=path))
