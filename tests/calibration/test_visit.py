"""The whole procedure, on the simulated arm and rendered images."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

from rohil_calibration.board import Board
from rohil_calibration.calibration import load_calibration
from rohil_calibration.poses import calibration_task
from rohil_calibration.procedure import calibrate_camera
from rohil_sim.mujoco.renderer import pinhole
from rohil_sim.mujoco.world import MujocoWorld
from rohil_sim.printed import ON_TABLE, stage_picture
from rohil_sim.workcell import SimulatedCamera
from rohil_workcell.bench import Bench, load_bench
from rohil_workcell.control import Workcell
from rohil_workcell.devices import Button, OperatorInput, Role
from rohil_workcell.errors import DeviceError, InputError
from rohil_workcell.pose import Pose

FRONT = Bench(
    task_frame={"position_m": (0.5, 0, 0.05)},
    cameras={"front": {"mount": "base"}},
    simulation={
        "cameras": {"front": {"pose": {"position_m": (0.85, 0.2, 0.4), "rpy_deg": (-130, 0, 115)}, "fov_deg": 55}},
        "camera_delay_s": (0.05, 0.1),
        "stiction_nm": 0.5,
    },
)


class Session:
    def __init__(self, bench, folder, blank=False):
        ((self.name, setup),) = bench.cameras.items()
        self.setup, picture = setup.model_copy(update={"calibration": folder}), Board().picture()
        self.stage = stage_picture(bench, self.name, picture | 255 if blank else picture, Board().size_m)
        self.task = calibration_task(self.stage.start, scene="usb_insertion")
        self.world = MujocoWorld(self.task, self.stage.bench, prints=[self.stage.printed])
        self.cell = Workcell(self.world.arm, {}, self.world, Pose())
        self.camera = SimulatedCamera(self.world, self.name)

    def run(self, on_progress=lambda progress: None):
        return calibrate_camera(self.name, self.setup, self.cell, self.task, self.camera, Board(), on_progress)


@pytest.mark.parametrize("bench", [load_bench(None), FRONT], ids=["eye_in_hand", "eye_to_hand"])
def test_the_saved_calibration_is_within_a_millimetre_and_a_fifth_of_a_degree(bench, tmp_path):
    session, heights = Session(bench, tmp_path / "new" / "camera"), []
    arm, start = session.world.arm, session.stage.start
    session.run(lambda progress: heights.append(arm.state().pose.position[2]))

    found, truth = load_calibration(session.name, session.setup), bench.simulation.cameras[session.name]
    assert np.less(found.pose.distance_to(truth.pose.pose), (0.001, np.radians(0.2))).all()
    np.testing.assert_allclose(found.lens.matrix, pinhole(*session.setup.resolution, truth.fov_deg), 0.002)
    assert Image.open(session.setup.calibration / "report.png").format == "PNG"
    assert len(heights) >= 20
    assert min(heights) > start.position[2] - 0.008
    assert arm.state().pose.distance_to(start)[0] < 0.003


def test_near_the_base_the_arm_stops_short_rather_than_trip(tmp_path, monkeypatch):
    monkeypatch.setattr("rohil_sim.printed.ON_TABLE", ON_TABLE.moved(np.array([-0.12, 0, 0, 0, 0, 0])))
    session, roles = Session(load_bench(None), tmp_path), []
    teleop = SimpleNamespace(read=lambda cue: roles.append(cue.role) or OperatorInput())
    session.cell = replace(session.cell, teleop=teleop)
    truth = session.stage.bench.simulation.cameras["wrist"].pose.pose
    assert np.less(session.run().pose.distance_to(truth), (0.001, np.radians(0.2))).all()
    assert roles.count(Role.WAIT) == 1


def test_a_board_that_is_not_seen_is_named_before_the_arm_leaves(tmp_path):
    (tmp_path / "transform.yaml").write_text("previous")
    session = Session(load_bench(None), tmp_path, blank=True)
    with pytest.raises(InputError, match="camera wrist: the board is not seen"):
        session.run()
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"transform.yaml": "previous"}
    assert np.less(session.world.arm.state().pose.distance_to(session.stage.start), 0.001).all()


def test_the_wrong_mount_is_refused_before_the_large_moves(tmp_path):
    session, steps = Session(load_bench(None), tmp_path), []
    session.setup = session.setup.model_copy(update={"mount": "base"})
    with pytest.raises(InputError, match="mount is `base`"):
        session.run(steps.append)
    assert len(steps) == 6


@pytest.mark.parametrize("stamps_go_on", [False, True])
def test_a_frozen_camera_is_named(tmp_path, stamps_go_on):
    session = Session(load_bench(None), tmp_path)
    frame, now = session.camera.read(), session.world.now
    session.camera = SimpleNamespace(read=lambda: replace(frame, stamp=now()) if stamps_go_on else frame)
    with pytest.raises(DeviceError, match="no new image"):
        session.run()


@pytest.mark.parametrize("folder", [None, "file/camera"])
def test_without_a_folder_to_write_the_arm_is_never_armed(tmp_path, folder):
    (tmp_path / "file").touch()
    session = Session(load_bench(None), folder and tmp_path / folder)
    with pytest.raises(InputError, match="cannot write" if folder else "calibration is missing"):
        session.run()
    assert session.world.now() == 0


def test_a_pause_before_the_photograph_waits_for_go(tmp_path):
    session, cues = Session(load_bench(None), tmp_path, blank=True), []

    def read(cue):
        cues.append(cue.text)
        first = cue.text == "calibrating" and cues.count(cue.text) == 1
        if cue.role == Role.WAIT:
            return OperatorInput(buttons=frozenset({Button.GO} if cues.count(cue.text) == 3 else ()))
        return OperatorInput(buttons=frozenset({Button.PAUSE} if first else ()))

    session.cell = replace(session.cell, teleop=SimpleNamespace(read=read), attended=True)
    with pytest.raises(InputError, match="not seen"):
        session.run()
    assert cues.count("paused") == 3
