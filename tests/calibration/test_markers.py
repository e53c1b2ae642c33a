from dataclasses import replace

import numpy as np
import pytest

from rohil_calibration.markers import MarkerTracker
from rohil_calibration.poses import calibration_task
from rohil_calibration.printing import marker_picture
from rohil_sim.mujoco.world import MujocoWorld
from rohil_sim.printed import Printed, stage_picture
from rohil_workcell.bench import Marker, load_bench
from rohil_workcell.pose import Pose

BENCH = load_bench(None)
EYE = BENCH.simulation.cameras["wrist"].pose.pose
STAGE = stage_picture(BENCH, "wrist", marker_picture(0), (1, 1))


def photograph(*markers):
    """The frame and the tool's pose, for markers given as id, size and pose."""
    prints = [Printed(marker_picture(number), (size * 4 / 3,) * 2, pose) for number, size, pose in markers]
    world = MujocoWorld(calibration_task(STAGE.start, "usb_insertion"), STAGE.bench, prints=prints)
    return world.photograph("wrist"), world.arm.state().pose


@pytest.fixture
def wrist(calibration):
    return replace(calibration, pose=EYE)


def test_markers_are_found_in_the_base_frame(wrist):
    truth = {
        "lid": Pose.from_vector([0.51, 0.02, 0.001, 0, 0, 0.7]),
        "cup": Pose.from_vector([0.585, 0.01, 0.03, 0.4, 0.2, -2]),
    }
    twins = [(9, 0.02, Pose(np.array([x, -0.045, 0.001]))) for x in (0.52, 0.58)]
    frame, tool = photograph((3, 0.04, truth["lid"]), (7, 0.03, truth["cup"]), *twins)
    markers = {"lid": (3, 0.04), "cup": (7, 0.03), "absent": (8, 0.04), "twin": (9, 0.02)}
    markers = {name: Marker(id=number, size_m=size) for name, (number, size) in markers.items()}
    on_base = replace(wrist, mount="base", pose=tool @ EYE)
    for found in (
        MarkerTracker(wrist, markers).locate(frame, tool),
        MarkerTracker(on_base, markers).locate(frame, Pose()),
    ):
        assert found.keys() == truth.keys()
        for name, pose in truth.items():
            assert np.less(found[name].distance_to(pose), (0.002, np.radians(2))).all()


def test_a_small_markers_tilt_is_settled_by_depth_then_memory_then_gravity(wrist):
    leaning = Pose.from_vector([0.55, 0, 0.01, -0.7, 0, 0])  # Its mirror image about the line of sight faces up more.
    frame, tool = photograph((3, 0.012, leaning))
    tracker = MarkerTracker(wrist, {"peg": Marker(id=3, size_m=0.012)})

    def normal(frame):
        return tracker.locate(frame, tool)["peg"].rotation[:, 2]

    assert normal(frame) @ leaning.rotation[:, 2] > 0.99
    assert normal(replace(frame, depth=None, stamp=frame.stamp + 0.1)) @ leaning.rotation[:, 2] > 0.99
    assert normal(replace(frame, depth=None, stamp=frame.stamp + 5))[2] > 0.9
