"""`rohil calibrate`, the marker node and `rohil doctor`."""

import numpy as np
import pytest

from rigs.cli import new_run, result_of, rohil
from rigs.graph import Launch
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


def test_doctor_passes_for_the_simulator():
    findings = result_of("doctor", "--robot", "sim")["findings"]
    assert [(finding["name"], finding["ok"]) for finding in findings] == [("rendering", True), ("ROS", True)]
