"""The real cameras."""

from rohil.devices import open_realsenses
from rohil_nodes.frames import publish_camera_mounts
from rohil_nodes.process import Process
from rohil_nodes.servers import CameraServer

POLL_S = 0.005


def main(process: Process) -> None:
    with open_realsenses(process.setup) as cameras:
        servers = {name: CameraServer(process.node, name, process.setup.task.cameras.get(name)) for name in cameras}
        publish_camera_mounts(process)
        sent: dict[str, float] = {}
        while True:
            for name, camera in cameras.items():
                frame = camera.read()
                if frame and frame.stamp != sent.get(name):
                    sent[name] = frame.stamp
                    servers[name].publish(frame)
            process.spin_for(POLL_S)
