"""The commands that set up a bench, where they need a real arm or a person at the keyboard."""

import json
import os
import subprocess

import numpy as np
from PIL import Image

from rigs.cli import ROHIL, rohil
from rigs.graph import screen, wait_for
from rigs.panda import TOOL, PandaRig
from rigs.realsense import write_recording
from rohil.arguments import parse_arguments
from rohil.plan import make_setup
from rohil_calibration.calibration import save_calibration
from rohil_workcell.bench import SIMULATED_BENCH
from rohil_workcell.pose import Pose
from rohil_workcell.task import load_task


def test_task_new_writes_the_poses_that_a_hand_guides_a_real_arm_to(tmp_path):
    recording = write_recording(tmp_path / "wrist.db3").recording
    (tmp_path / "bench.yaml").write_text(
        "task_frame: {position_m: [0.5, 0, 0]}\n"
        f"cameras: {{wrist: {{recording: {recording}, resolution: [160, 120]}}}}"
    )
    places = [(0.5, 0, 0.1), (0.5, 0.01, 0.15), (0.55, 0.04, 0.12), (0.46, -0.03, 0.2)]
    with PandaRig() as robot, screen() as desk, (tmp_path / "log").open("w") as log:
        command = [
            *ROHIL,
            "task",
            "new",
            "plug",
            "--bench",
            "bench.yaml",
            "--robot",
            "real",
            "--robot-ip",
            robot.address,
        ]
        process = subprocess.Popen(command, cwd=tmp_path, env=os.environ | desk.environment, stderr=log)
        try:
            for number, place in enumerate(places, 1):
                wait_for(lambda n=number: (tmp_path / "log").read_text().count("guide the tool") == n)
                robot.guide(Pose(np.array(place), TOOL.rotation))
                desk.keys("sleep", "0.7", "key", "Return")
            assert process.wait(60) == 0
        finally:
            process.kill()
        assert robot.peak_speed() < 0.001
    task = load_task(tmp_path / "plug.yaml")
    np.testing.assert_allclose(task.reward.goal.position_m, (0, 0, 0.1), atol=0.001)
    np.testing.assert_allclose(task.reset.pose.position_m, (0, 0.01, 0.15), atol=0.001)
    np.testing.assert_allclose(
        [task.safety.low_m, task.safety.high_m], [(-0.04, -0.03, 0.095), (0.05, 0.04, 0.2)], atol=0.001
    )
    assert Image.open(tmp_path / "plug.png").size == (768, 768)


def test_task_new_in_the_simulator_is_steered_by_the_keyboard(tmp_path):
    with screen() as desk, (tmp_path / "log").open("w") as log:
        command = [*ROHIL, "task", "new", "plug"]
        process = subprocess.Popen(command, cwd=tmp_path, env=os.environ | desk.environment, stderr=log)
        try:
            for number, key in enumerate("eqad", 1):
                wait_for(lambda n=number: (tmp_path / "log").read_text().count("guide the tool") == n)
                desk.keys("sleep", "1", "keydown", key, "sleep", "0.6", "keyup", key, "key", "Return")
            assert process.wait(60) == 0
        finally:
            process.kill()
    task = load_task(tmp_path / "plug.yaml")
    assert task.reward.goal.position_m[2] < task.reset.pose.position_m[2] - 0.003
    assert make_setup(parse_arguments([]), task).task.scene == "usb_insertion"


def test_on_a_real_arm_an_unseen_board_is_named_and_the_old_calibration_stays(calibration, tmp_path):
    save_calibration(tmp_path / "wrist", "wrist", calibration, b"picture")
    write_recording(tmp_path / "wall.db3")
    camera = "{recording: wall.db3, resolution: [160, 120], calibration: wrist}"
    (tmp_path / "b.yaml").write_text(f"task_frame: {{position_m: [0, 0, 0]}}\ncameras: {{wrist: {camera}}}")
    before = (tmp_path / "wrist/transform.yaml").read_bytes()
    with PandaRig() as robot, screen() as desk:
        words = ["calibrate", "camera", "wrist", "--bench", tmp_path / "b.yaml", "--teleop", "keyboard"]
        command, environment = [*ROHIL, *words, "--robot", "real", "--robot-ip", robot.address], desk.environment
        process = subprocess.Popen(command, env=os.environ | environment, stderr=subprocess.PIPE, text=True)
        try:
            wait_for(lambda: desk.keys("key", "Return", "sleep", "0.3") or process.poll() is not None)
        finally:
            process.kill()
        assert robot.tool_pose().distance_to(TOOL)[0] < 0.003
    assert "camera wrist: the board is not seen" in process.communicate()[1]
    assert (tmp_path / "wrist/transform.yaml").read_bytes() == before


def test_doctor_gives_each_failure_its_fix_and_measures_the_link_without_moving():
    broken = os.environ | {"VK_ICD_FILENAMES": "none", "DISPLAY": "", "WAYLAND_DISPLAY": "none"}
    with PandaRig() as robot:
        robot.set_success_rate(0.8)
        words = ("doctor", "--bench", SIMULATED_BENCH, "--robot-ip", robot.address, "--json")
        assert rohil(*words, input="n\n").returncode == 1
        done = rohil(*words, "--yes", env=broken)
        assert robot.tool_pose().distance_to(TOOL)[0] < 0.001
    failed = {finding["name"]: finding for finding in json.loads(done.stdout)["findings"] if not finding["ok"]}
    assert done.returncode == 1
    assert {"rendering", "window", "robot link"} <= failed.keys()
    assert all(finding["fix"] for finding in failed.values())
