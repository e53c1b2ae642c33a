"""The person's node: the SpaceMouse, and the window with its keys and camera views."""

import time
from contextlib import closing

from rohil_nodes import topics
from rohil_nodes.clients import RosCamera
from rohil_nodes.conversions import joy_message, stamp_of
from rohil_nodes.process import Process
from rohil_workcell.devices import Cue, Role
from rohil_workcell.drivers.station import Station

POLL_S = 0.02
DRAW_S = 0.1
CUE_LASTS_S = 1.0


def main(process: Process) -> None:
    setup, node = process.setup, process.node
    with closing(Station(setup.bench.operator_facing_deg, spacemouse=setup.teleop == "spacemouse")) as station:
        joy, cue = topics.JOY.publisher(node), topics.Latest(node, topics.CUE)
        cameras = [RosCamera(process, f"cameras/{name}/view") for name in setup.task.cameras]

        def draw() -> None:
            asked = (
                Cue(Role(cue.message.role), cue.message.text)
                if time.time() - stamp_of(cue.message) < CUE_LASTS_S
                else None
            )
            station.show([camera.frame.color for camera in cameras if camera.frame], asked)

        node.create_timer(POLL_S, lambda: joy.publish(joy_message(station.poll(), time.time())))
        node.create_timer(DRAW_S, draw)
        process.spin_until(lambda: False)
