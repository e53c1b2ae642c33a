"""`rohil calibrate`, the marker node and `rohil doctor`."""

import json
import os
import subprocess

import numpy as np
import pytest

from rigs.cli import ROHIL, new_run, result_of, rohil
from rigs.graph import Launch, screen, wait_for
from rigs.panda import TOOL, PandaRig
from rigs.realsense import write_recording
from rohil_calibration.calibration import load_calibration
from rohil_workcell.bench import SIMULATED_BENCH, load_bench

MARKED = SIMULATED_BENCH.read_text().replace("fps: 20}", "fps: 20, calibration: wrist}") + (
    "  markers:\n    nut: {position_m: [0.52, 0.005, 0.0502]}\nmarkers:\n  nut: {id: 7, size_m: 0.02}\n"
)


@pytest.fixture(scope="module")
def bench(tmp_path_factory):
    path = tmp_path_factory.mktemp("bench") / "bench.yaml"
    path.write_text(MARKED)
    assert result_of("calibrate", "camera", "wrist", "--bench", path)["views"] >= 12
    return path


def test_the_command_finds_the_simulators_camera(bench):
    truth, camera = load_bench(bench).simulation.cameras["wrist"].pose.pose, load_bench(bench).cameras["wrist"]
    assert np.less(load_calibration("wrist", camera).pose.distance_to(truth), (0.001, np.radians(0.2))).all()


def test_the_marker_node_publishes_a_pose_in_the_base_frame(bench, tmp_path):
    with Launch(new_run(tmp_path / "run"), f"bench:={bench}", "mode:=record", "episodes:=1000") as graph:
        graph.listen().wait_for(lambda: len(graph.heard["nut"]) >= 10)
    positions = [heard["position"] for heard in graph.heard["nut"]]
    np.testing.assert_allclose(np.median(positions, axis=0), (0.52, 0.005, 0.0502), atol=0.002)


def test_a_calibration_for_another_resolution_is_refused_at_launch(bench, tmp_path):
    (other := bench.with_name("other.yaml")).write_text(MARKED.replace("[128, 128]", "[256, 256]"))
    done = rohil("hil", f"bench:={other}", cwd=tmp_path)
    assert done.returncode == 1
    assert "made for resolution 128×128" in done.stderr


def test_a_simulation_never_replaces_a_real_cameras_calibration(bench):
    (real := bench.with_name("real.yaml")).write_text(MARKED.replace("mount: tool", "serial: 123"))
    before = (bench.parent / "wrist/transform.yaml").read_bytes()
    assert "add --robot real" in rohil("calibrate", "camera", "wrist", "--bench", real).stderr
    assert (bench.parent / "wrist/transform.yaml").read_bytes() == before


def test_on_a_real_arm_an_unseen_board_is_named_and_the_old_calibration_stays(bench, tmp_path):
    write_recording(tmp_path / "wall.db3")
    camera = f"{{recording: wall.db3, resolution: [160, 120], calibration: {bench.parent / 'wrist'}}}"
    (tmp_path / "b.yaml").write_text(f"task_frame: {{position_m: [0, 0, 0]}}\ncameras: {{wrist: {camera}}}")
    before = (bench.parent / "wrist/transform.yaml").read_bytes()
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
    assert (bench.parent / "wrist/transform.yaml").read_bytes() == before


def test_doctor_passes_for_the_simulator():
    findings = result_of("doctor", "--robot", "sim")["findings"]
    assert [(finding["name"], finding["ok"]) for finding in findings] == [("rendering", True), ("ROS", True)]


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
