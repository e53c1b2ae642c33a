"""The files, and a camera seen through them."""

from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from ruamel.yaml import YAML

from rohil_calibration.calibration import load_calibration, save_calibration
from rohil_calibration.camera import CalibratedCamera
from rohil_calibration.intrinsics import project
from rohil_workcell.bench import CameraSetup
from rohil_workcell.devices import Frame
from rohil_workcell.errors import DeviceError, InputError
from rohil_workcell.pose import Pose


@pytest.fixture
def setup(calibration, tmp_path):
    save_calibration(tmp_path, "wrist", calibration, b"picture")
    return CameraSetup(serial="001234", calibration=tmp_path)


def test_a_calibration_survives_its_files(calibration, setup):
    loaded = load_calibration("wrist", setup)
    assert np.less(loaded.pose.distance_to(calibration.pose), 1e-5).all()
    np.testing.assert_array_equal(loaded.lens.matrix, calibration.lens.matrix)
    np.testing.assert_array_equal(loaded.lens.distortion, calibration.lens.distortion)
    info = YAML(typ="safe").load(setup.calibration / "camera_info.yaml")
    assert info["projection_matrix"] == {"rows": 3, "cols": 4, "data": [430, 0, 322, 0, 0, 432, 236, 0, 0, 0, 1, 0]}
    assert load_calibration("wrist", CameraSetup()) is None


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"serial": "1234"}, "serial 001234, but camera wrist has serial 1234"),
        ({"serial": None}, "serial 001234, but camera wrist has serial none"),
        ({"mount": "base"}, "mount tool, but camera wrist has mount base"),
        ({"resolution": (848, 480)}, "640×480, but camera wrist has resolution 848×480"),
        ({"calibration": Path("nowhere")}, "nowhere.*camera wrist's calibration is missing"),
    ],
)
def test_another_cameras_calibration_is_refused(setup, change, complaint):
    with pytest.raises(InputError, match=complaint):
        load_calibration("wrist", setup.model_copy(update=change))


@pytest.mark.parametrize(
    ("file", "old", "new", "complaint"),
    [
        ("transform.yaml", "version: 1", "version: 2", "version"),
        ("camera_info.yaml", "430.0", "0", "fx and fy above 0"),
        ("camera_info.yaml", "-0.15, ", "", "k1, k2"),
        ("camera_info.yaml", "plumb_bob", "equidistant", "distortion_model"),
    ],
)
def test_a_damaged_file_is_named(setup, file, old, new, complaint):
    path = setup.calibration / file
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(InputError, match=f"{file}.*{complaint}"):
        load_calibration("wrist", setup)


def test_a_failure_at_the_last_file_restores_the_others(calibration, setup, monkeypatch):
    folder, move = setup.calibration, Path.replace
    before = {path: path.read_bytes() for path in folder.iterdir()}

    def failing(source, target):
        if target == folder / "transform.yaml":
            raise OSError(5, "Input/output error")
        return move(source, target)

    monkeypatch.setattr(Path, "replace", failing)
    other = replace(calibration, pose=Pose(), lens=calibration.lens.resized((320, 240)))
    with pytest.raises(InputError, match="Input/output error"):
        save_calibration(folder, "wrist", other, b"another")
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_undistorted_frames_obey_their_pinhole(calibration):
    point = np.array([0.6, -0.4, 1])
    column, row = project(point[None], calibration.lens)[0].round().astype(int)
    raw = Frame(1.0, np.zeros((480, 640, 3), np.uint8), np.ones((480, 640), np.float32), np.eye(3))
    raw.color[row - 2 : row + 3, column - 2 : column + 3] = 255
    raw.depth[row - 2 : row + 3, column - 2 : column + 3] = 2
    frames = iter([None, raw, raw, replace(raw, stamp=2.0), replace(raw, color=raw.color[:240])])
    camera = CalibratedCamera(SimpleNamespace(read=lambda: next(frames)), calibration)

    assert camera.read() is None
    frame = camera.read()
    for spot in (frame.color[..., 0] > 127, frame.depth == 2):
        np.testing.assert_allclose(np.argwhere(spot).mean(axis=0)[::-1], (frame.intrinsics @ point)[:2], atol=1)
    assert set(np.unique(frame.depth)) == {1, 2}
    assert camera.read() is frame
    assert camera.read().stamp == 2
    with pytest.raises(DeviceError, match="640×240"):
        camera.read()
