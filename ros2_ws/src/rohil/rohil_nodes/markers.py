"""Publishes the poses of marked objects in the base frame."""

from collections import deque
from typing import Any

from rohil_calibration.calibration import load_calibration
from rohil_calibration.markers import MarkerTracker
from rohil_nodes import conversions as convert
from rohil_nodes import topics
from rohil_nodes.clients import RosCamera
from rohil_nodes.process import Process

MAX_MISMATCH_S = 0.03
"""Between a frame and the arm's pose that goes with it."""


def main(process: Process) -> None:
    bench, states = process.setup.bench, deque[Any](maxlen=100)
    publishers = {name: topics.OBJECT_POSE.of(name).publisher(process.node) for name in bench.markers}
    trackers = {
        RosCamera(process, f"cameras/{name}"): MarkerTracker(calibration, bench.markers)
        for name, camera in bench.cameras.items()
        if (calibration := load_calibration(name, camera))
    }
    topics.ARM_STATE.subscribe(process.node, lambda state: states.append(state))
    while True:
        process.spin_until(lambda: states and any(camera.frame for camera in trackers))
        for camera, tracker in trackers.items():
            frame, camera.frame = camera.frame, None
            if frame is None:
                continue
            mismatches = [abs(convert.stamp_of(state) - frame.stamp) for state in states]
            if min(mismatches) <= MAX_MISMATCH_S:
                tool = convert.to_pose(states[mismatches.index(min(mismatches))].pose)
                for name, pose in tracker.locate(frame, tool).items():
                    publishers[name].publish(convert.stamped_pose(bench.markers[name].object_at(pose), frame.stamp))
