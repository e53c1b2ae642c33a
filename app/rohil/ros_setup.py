"""The environment in which nodes find ROS, our messages, and nobody beyond this machine."""

import hashlib
import os
import re
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Mapping
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from filelock import FileLock
from platformdirs import user_cache_path

from rohil.progress import console
from rohil_workcell.errors import RohilError
from rohil_workcell.files import write_atomically

HERE = Path(__file__).parent
DDS_PROFILE, LOOPBACK = HERE / "loopback.xml", "127.0.0.1"
# A clone has the message sources in its workspace; a wheel carries them beside the package.
_IN_CLONE = HERE.parents[1] / "ros2_ws/src/rohil_msgs"
MESSAGE_SOURCES = _IN_CLONE if _IN_CLONE.is_dir() else HERE.parent / "rohil_msgs_source"


def check_ros() -> None:
    if find_spec("rclpy") is None:
        raise RohilError("ROS 2 was not found; source it, or install rohil with its `ros` extra")


def ros_environment(current: Mapping[str, str]) -> dict[str, str]:
    """What to set on top of `current`. Builds the messages first if nothing provides them."""
    environment = {
        # The profile confines discovery and data to loopback. The LOCALHOST range would listen on every interface.
        "RMW_IMPLEMENTATION": "rmw_fastrtps_cpp",
        "ROS_AUTOMATIC_DISCOVERY_RANGE": "SYSTEM_DEFAULT",
        "ROS_STATIC_PEERS": "",
        "ROS_DISCOVERY_SERVER": "",
        **dds_profile(current.get("ROS_DISTRO")),
    }
    if find_spec("rohil_msgs") is None:
        prefix = build_messages()
        paths = {
            "PYTHONPATH": next(prefix.glob("**/rohil_msgs/__init__.py")).parents[1],
            "LD_LIBRARY_PATH": prefix / "lib",
            "AMENT_PREFIX_PATH": prefix,
        }
        environment |= {name: _prepend(path, current.get(name)) for name, path in paths.items()}
    return environment


def dds_profile(distribution: str | None, address: str = LOOPBACK, peer: str = LOOPBACK) -> dict[str, str]:
    """A node listens at `address` alone, and looks for others at `peer` alone."""
    listening, _, rest = DDS_PROFILE.read_text().rpartition(LOOPBACK)
    text, variable = listening.replace(LOOPBACK, address) + peer + rest, "FASTDDS_DEFAULT_PROFILES_FILE"
    if distribution == "jazzy":  # It has Fast DDS 2, which spells the variable and one element differently.
        text, variable = text.replace("heartbeat_period", "heartbeatPeriod"), "FASTRTPS_DEFAULT_PROFILES_FILE"
    if text == DDS_PROFILE.read_text():
        return {variable: str(DDS_PROFILE)}
    write_atomically(profile := user_cache_path("rohil") / f"dds-{distribution}-{address}-{peer}.xml", text.encode())
    return {variable: str(profile)}


def build_messages() -> Path:
    """The install prefix of rohil_msgs, built once for these sources, this ROS and this Python."""
    ros_prefix = os.environ.get("AMENT_PREFIX_PATH", sys.prefix)
    identity = hashlib.sha256(f"{ros_prefix} {sys.prefix} {sys.version} {np.__version__}".encode())
    for path in sorted(MESSAGE_SOURCES.rglob("*.*")):
        identity.update(path.name.encode() + path.read_bytes())
    home = user_cache_path("rohil", ensure_exists=True) / f"msgs-{identity.hexdigest()[:16]}"
    with FileLock(home.with_suffix(".lock")):
        if not (home / "built").exists():
            console.print("building the ROS messages, once; this takes about a minute")
            _colcon_build(home, ros_prefix)
            (home / "built").touch()
    return home / "install"


def _colcon_build(home: Path, ros_prefix: str) -> None:
    shutil.rmtree(home, ignore_errors=True)
    home.mkdir()
    _repair_wheel_exports()
    environment = os.environ | {
        "AMENT_PREFIX_PATH": ros_prefix,
        "CMAKE_PREFIX_PATH": ros_prefix,
        "PATH": _prepend(Path(sysconfig.get_path("scripts")), os.environ.get("PATH")),
    }
    command = ["colcon", "build", "--merge-install", "--base-paths", str(MESSAGE_SOURCES), "--cmake-args"]
    options = ["-DBUILD_TESTING=OFF", f"-DPython3_EXECUTABLE={sys.executable}"]
    with (home / "build.log").open("w") as log:
        build = subprocess.run([*command, *options], cwd=home, env=environment, stdout=log, stderr=log)
    if build.returncode:
        raise RohilError(f"the ROS messages did not build (it takes g++, make and Python's headers); see {log.name}")
    shutil.rmtree(home / "build")


def _repair_wheel_exports() -> None:
    """ROS's pip wheels name the include folders of the machine that built them."""
    local = f'"{sysconfig.get_path("include")};{np.get_include()}"'
    for path in Path(sys.prefix).glob("share/*/cmake/export_*__rosidl_generator_pyExport.cmake"):
        text = path.read_text()
        repaired = re.sub(r'"[^"\n]*/numpy/_?core/include"', lambda _: local, text)
        if repaired != text:
            write_atomically(path, repaired.encode())  # A new file: the old one may be a link into uv's cache.


def _prepend(path: Path, rest: str | None) -> str:
    return os.pathsep.join(filter(None, [str(path), rest]))
