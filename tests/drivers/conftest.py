import time
from contextlib import closing

import pytest

from rigs.panda import PandaRig
from rigs.spacemouse import SpaceMouseFeeder, install
from rohil_workcell.bench import Payload, load_bench
from rohil_workcell.drivers.panda import PandaDriver
from rohil_workcell.safety import Limits
from rohil_workcell.task import load_task


@pytest.fixture
def eventually():
    """Wait for something to become true, and return it. The time-out is only there to end a failing test."""

    def wait(condition, timeout_s=20):
        deadline = time.monotonic() + timeout_s
        while not (result := condition()):
            assert time.monotonic() < deadline, "it never happened"
            time.sleep(0.005)
        return result

    return wait


@pytest.fixture
def limits():
    return Limits.of(load_task("usb_insertion"), load_bench(None).task_frame.pose)


@pytest.fixture(scope="module")
def panda_process():
    with PandaRig() as rig:
        yield rig


@pytest.fixture
def robot(panda_process):
    panda_process.reset()
    return panda_process


@pytest.fixture
def driver(robot, limits):
    with closing(PandaDriver(robot.address, limits, Payload())) as driver:
        yield driver


@pytest.fixture
def feeder(tmp_path):
    undo = install(tmp_path / "hid")
    with SpaceMouseFeeder(tmp_path / "hid") as feeder:
        yield feeder
    undo()
