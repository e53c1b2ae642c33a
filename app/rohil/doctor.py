"""`rohil doctor`: is this computer ready?"""

import os
import subprocess
import sys
from collections.abc import Iterator

from rohil.ros_setup import check_ros, ros_environment
from rohil_sim.mujoco.world import MujocoWorld
from rohil_workcell.bench import Bench, load_bench
from rohil_workcell.drivers import checks
from rohil_workcell.drivers.checks import Finding
from rohil_workcell.errors import RohilError
from rohil_workcell.task import load_task


def examine(bench: Bench, hardware: bool, robot_ip: str | None) -> Iterator[Finding]:
    for name, check in (("rendering", _rendering), ("ROS", _ros), *[("window", _window)] * hardware):
        try:
            yield Finding(name, True, check(), "")
        except RohilError as error:
            cause, _, fix = str(error).partition("; ")
            yield Finding(name, False, cause, fix)
    if hardware:
        yield from checks.realtime_kernel() + checks.realtime_priority() + checks.libfranka() + checks.udev_rules()
        yield from checks.realsense_cameras(bench) + checks.spacemouse()
    if robot_ip:
        yield from checks.robot_link(robot_ip, bench.payload)


def _rendering() -> str:
    MujocoWorld(load_task("usb_insertion"), load_bench(None)).photograph("wrist")
    return "the simulator drew a frame"


def _ros() -> str:
    check_ros()
    command = [sys.executable, "-P", "-m", "rohil_nodes.echo"]
    echo = subprocess.run(command, env=os.environ | ros_environment(os.environ), capture_output=True, text=True)
    if echo.returncode:
        cause = (echo.stderr.strip().splitlines() or ["the test node died"])[-1]
        raise RohilError(f"{cause}; the venv needs ROS's own Python version, rmw_fastrtps_cpp, and UDP on loopback")
    return f"a message crossed DDS ({os.environ.get('ROS_DISTRO', 'the pip wheels')})"


def _window() -> str:
    from rohil_workcell.drivers.window import Window

    Window(0).close()
    return "the operator's window opens"
