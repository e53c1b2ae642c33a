"""The hardware checks of `rohil doctor`. Libraries are imported inside them: a missing one is a finding."""

import os
import re
import resource
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from rohil_workcell.bench import Bench, Payload
from rohil_workcell.devices import ArmDriver
from rohil_workcell.errors import DeviceError
from rohil_workcell.pose import Pose
from rohil_workcell.safety import TICK_S, Limits

if TYPE_CHECKING:
    import pyrealsense2 as rs

FRANKY_INDEX = "https://timschneider42.github.io/franky/whl"
FRANKY_BUILDS = (
    f"For a Panda, `pip install -U franky-control --extra-index-url {FRANKY_INDEX}/libfranka-0.9.2/`; "
    f"for an FR3, the build from PyPI, or on an older system the one for its server version "
    f"under {FRANKY_INDEX}/by-robot-server-version/"
)
HIDAPI_FIX = "run `sudo apt install libhidapi-hidraw0`"
SPACEMOUSE_UDEV_FIX = (
    """put 'KERNEL=="hidraw*", ATTRS{idVendor}=="256f", MODE="0660", GROUP="plugdev"' in """
    "/etc/udev/rules.d/70-spacemouse.rules (vendor 046d for older models), join plugdev and plug it in again"
)
REALSENSE_UDEV_FIX = "copy librealsense's config/99-realsense-libusb.rules to /etc/udev/rules.d and replug"
UDEV_FOLDERS = (Path("/etc/udev/rules.d"), Path("/usr/lib/udev/rules.d"), Path("/lib/udev/rules.d"))
REALTIME_PRIORITY = 99
MIN_SUCCESS_RATE = (0.99, 0.95)
"""On average, and in the worst tenth of a second."""


@dataclass(frozen=True)
class Finding:
    name: str
    ok: bool
    detail: str
    fix: str
    """Empty if `ok`."""


def realtime_kernel(flag: Path = Path("/sys/kernel/realtime")) -> list[Finding]:
    """libfranka reads this same file."""
    ok = flag.is_file() and flag.read_text().strip() == "1"
    detail = f"{os.uname().release} is {'' if ok else 'not '}real-time"
    return [_finding("real-time kernel", ok, detail, "boot a PREEMPT_RT kernel")]


def realtime_priority() -> list[Finding]:
    limit = resource.getrlimit(resource.RLIMIT_RTPRIO)[0]
    unlimited = limit == resource.RLIM_INFINITY
    detail = f"the rtprio limit is {'off' if unlimited else limit}; control runs at {REALTIME_PRIORITY}"
    fix = "add '@realtime - rtprio 99' to /etc/security/limits.conf, join that group and log in again"
    return [_finding("real-time priority", unlimited or limit >= REALTIME_PRIORITY, detail, fix)]


def libfranka(site_packages: Path | None = None) -> list[Finding]:
    """Which robot the installed franky talks to. Only `robot_link` can tell whether that is yours."""
    if site_packages is None and (spec := find_spec("franky")) and spec.origin:
        site_packages = Path(spec.origin).parents[1]
    bundled = sorted(site_packages.glob("franky_control.libs/libfranka*.so.*")) if site_packages else []
    if not bundled:
        return [Finding("libfranka", False, "no wheel of franky-control is installed", FRANKY_BUILDS)]
    version = bundled[-1].name.partition(".so.")[2]
    robot = "a Panda" if tuple(map(int, version.split("."))) < (0, 10) else "an FR3"
    return [Finding("libfranka", True, f"{version}, which talks only to {robot}", "")]


def udev_rules(folders: Sequence[Path] = UDEV_FOLDERS) -> list[Finding]:
    files = [file for folder in folders for file in folder.glob("*.rules") if file.is_file()]
    lines = [line.lower() for file in files for line in file.read_text(errors="replace").splitlines()]
    grants = [line for line in lines if re.match(r"[^#]*(mode|group|uaccess)", line)]
    realsense = any(_covers(rule, "8086", "0[ab]") for rule in grants)
    spacemouse = any("hidraw" in rule and _covers(rule, "256f|046d", "c6") for rule in grants)
    return [
        _finding(f"udev rule for {device}", ok, "found" if ok else "missing", fix)
        for device, ok, fix in [
            ("RealSense", realsense, REALSENSE_UDEV_FIX),
            ("SpaceMouse", spacemouse, SPACEMOUSE_UDEV_FIX),
        ]
    ]


def realsense_cameras(bench: Bench, context: "rs.context | None" = None) -> list[Finding]:
    """Whether each camera that the bench names by serial is present, on USB 3."""
    try:
        from rohil_workcell.drivers.realsense import connected_cameras, usb_context

        present = connected_cameras(usb_context() if context is None else context)
    except ImportError as error:
        fix = "run `pip install pyrealsense2 opencv-python-headless` and `sudo apt install libusb-1.0-0`"
        return [Finding("RealSense", False, str(error), fix)]
    except RuntimeError as error:
        return [Finding("RealSense", False, str(error), REALSENSE_UDEV_FIX)]
    return [Finding("RealSense", True, f"present: {', '.join(sorted(present)) or 'none'}", "")] + [
        _camera(name, setup.serial, present.get(setup.serial))
        for name, setup in bench.cameras.items()
        if setup.serial and not setup.recording
    ]


def spacemouse() -> list[Finding]:
    try:
        from rohil_workcell.drivers.spacemouse import SpaceMouse

        SpaceMouse(facing_deg=0).close()
    except (ImportError, OSError) as error:
        return [Finding("SpaceMouse", False, str(error), f"run `pip install pyspacemouse` and {HIDAPI_FIX}")]
    except DeviceError as error:
        cause, _, fix = str(error).partition("; ")
        return [Finding("SpaceMouse", False, cause, fix)]
    return [Finding("SpaceMouse", True, "plugged in and readable", "")]


def robot_link(robot_ip: str, payload: Payload, seconds: float = 5.0) -> list[Finding]:
    """The command success rate with every core busy. The arm is under control meanwhile, holding its pose."""
    try:
        from rohil_workcell.drivers.panda import PandaDriver

        with closing(PandaDriver(robot_ip, _gentle_limits(), payload)) as driver, _cores_busy():
            driver.start()
            time.sleep(0.2)  # The rate is over the last 100 commands.
            rates = [driver.success_rate() for _ in _watch(driver, seconds)]
    except ImportError as error:
        return [Finding("robot link", False, str(error), FRANKY_BUILDS)]
    except DeviceError as error:
        fix = "check the address and cable, unlock the joints, activate FCI and release the user stop"
        return [Finding("robot link", False, str(error), fix)]
    mean, worst = statistics.fmean(rates), min(rates)
    ok = mean >= MIN_SUCCESS_RATE[0] and worst >= MIN_SUCCESS_RATE[1]
    detail = f"{mean:.1%} of commands arrived in time under load, {worst:.0%} at worst"
    fix = "cable the control box straight to this computer, and set the CPU governor to performance"
    return [_finding("robot link", ok, detail, fix)]


def _finding(name: str, ok: bool, detail: str, fix: str) -> Finding:
    return Finding(name, ok, detail, "" if ok else fix)


def _covers(rule: str, vendors: str, products: str) -> bool:
    """Whether a rule is for all of a vendor's devices, or for products whose id starts as given."""
    for_vendor = re.search(f'"({vendors})"', rule)
    return bool(for_vendor and ("idproduct" not in rule or re.search(f'idproduct}}=="{products}', rule)))


def _camera(name: str, serial: str, device: "rs.device | None") -> Finding:
    from pyrealsense2 import camera_info

    if device is None:
        fix = f"plug it in, or correct cameras.{name}.serial in the bench file"
        return Finding(f"camera {name}", False, f"no RealSense has serial {serial}", fix)
    key = camera_info.usb_type_descriptor
    usb = device.get_info(key) if device.supports(key) else "of unknown speed"
    detail = f"{device.get_info(camera_info.name)} {serial} on USB {usb}"
    return _finding(f"camera {name}", usb.startswith("3"), detail, "use a USB 3 port and cable, with no hub")


def _gentle_limits() -> Limits:
    """For an arm that is never given a target, only the force and torque matter."""
    nowhere = np.zeros(3)
    return Limits(Pose(), nowhere, nowhere, np.eye(3), nowhere, 0, 0, force_n=20, torque_nm=4)


def _watch(driver: ArmDriver, seconds: float) -> Iterator[None]:
    """Yield every tick for about `seconds`. Raises DeviceError on a fault."""
    for _ in range(max(round(seconds / TICK_S), 1)):
        time.sleep(TICK_S)
        if fault := driver.state().fault:
            raise DeviceError(fault)
        yield


@contextmanager
def _cores_busy() -> Iterator[None]:
    # Each spinner ends by itself should this process be killed.
    spin = f"import os\nwhile os.getppid() == {os.getpid()}: sum(range(100_000))"
    with ExitStack() as spinners:
        for _ in os.sched_getaffinity(0):
            spinner = spinners.enter_context(subprocess.Popen([sys.executable, "-S", "-c", spin]))
            spinners.callback(spinner.kill)
        yield
