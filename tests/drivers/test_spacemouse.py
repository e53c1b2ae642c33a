"""The SpaceMouse driver, on real pyspacemouse parsing raw reports."""

import os
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from rigs import spacemouse as rig
from rigs.spacemouse import LEFT, RIGHT, SpaceMouseFeeder
from rohil_workcell.devices import Button
from rohil_workcell.drivers.spacemouse import DEAD_BAND, SILENCE_S, SpaceMouse
from rohil_workcell.errors import DeviceError

FORWARD = [1, 0, 0, 0, 0, 0]


@pytest.fixture
def mouse(feeder):
    with closing(SpaceMouse(facing_deg=0)) as mouse:
        yield mouse


@pytest.mark.parametrize("product", [rig.COMPACT, rig.UNIVERSAL_RECEIVER])
def test_every_axis_and_both_buttons_on_both_report_layouts(tmp_path, request, product):
    request.addfinalizer(rig.install(tmp_path / "hid", product))
    with SpaceMouseFeeder(tmp_path / "hid", product) as feeder, closing(SpaceMouse(0)) as mouse:
        for twist in np.eye(6):
            feeder.deflect(twist)
            np.testing.assert_allclose(mouse.poll().twist, twist)
        for bit, button in [(LEFT, Button.HOLD), (RIGHT, Button.GRIPPER)]:
            feeder.press(bit)
            assert mouse.poll().buttons == mouse.poll().buttons == {button}
            feeder.release()
            assert not mouse.poll().buttons


@pytest.mark.parametrize(
    ("facing_deg", "pushed", "expected"),
    [
        (180, [1, 0, 1, 0, 1, 1], [-1, 0, 1, 0, -1, 1]),
        (90, [1, 0, 0, 0, 1, 0], [0, 1, 0, -1, 0, 0]),
        (45, [1, 1, 1, 0, 0, 0], [0, 1, 0.5**0.5, 0, 0, 0]),
        (0, [1.4, 0, -1.4, 0, 0, 0], [1, 0, -1, 0, 0, 0]),
    ],
)
def test_the_twist_is_in_base_axes_and_within_one(feeder, facing_deg, pushed, expected):
    with closing(SpaceMouse(facing_deg)) as mouse:
        feeder.deflect(pushed)
        np.testing.assert_allclose(mouse.poll().twist, expected, atol=1e-9)


def test_the_dead_band_gives_exact_zero_and_no_step(feeder, mouse):
    feeder.deflect([0.9 * DEAD_BAND] * 6)
    assert not mouse.poll().twist.any()
    feeder.deflect([1.1 * DEAD_BAND, 0, 0, 0, 0, 0])
    assert 0 < mouse.poll().twist[0] < 0.02


def test_queued_reports_cause_no_lag_and_lose_no_click(feeder, mouse):
    feeder.click(RIGHT)
    for _ in range(30):
        feeder.deflect(FORWARD)
    feeder.deflect([0] * 6)
    reading = mouse.poll()
    assert not reading.twist.any()
    assert reading.buttons == {Button.GRIPPER}
    assert not mouse.poll().buttons


def test_a_device_that_falls_silent_counts_as_centred(feeder, mouse):
    feeder.deflect(FORWARD)
    feeder.fall_silent()
    assert mouse.poll().twist.any()
    time.sleep(1.2 * SILENCE_S)
    feeder.press(LEFT)
    assert not mouse.poll().twist.any()


def test_an_unplug_while_deflected_gives_zero_until_it_is_back(feeder, mouse, eventually):
    feeder.deflect(FORWARD)
    feeder.press(LEFT)
    feeder.unplug()
    for reading in mouse.poll(), mouse.poll():
        assert (reading.connected, reading.twist.any(), reading.buttons) == (False, False, set())
    feeder.replug()
    eventually(lambda: mouse.poll().connected)
    assert not mouse.poll().twist.any()
    assert not mouse.poll().buttons
    feeder.deflect(FORWARD)
    assert mouse.poll().twist[0] == 1


def test_a_closed_device_is_not_reopened(mouse):
    mouse.close()
    assert not mouse.poll().connected


def test_a_forbidden_or_missing_device_is_named(feeder, tmp_path):
    (tmp_path / "hid").chmod(0)
    with pytest.raises(DeviceError, match=r"SpaceMouseCompact.*udev"):
        SpaceMouse(0)
    feeder.unplug()
    with pytest.raises(DeviceError, match="no SpaceMouse is plugged in"):
        SpaceMouse(0)


def test_the_rig_reaches_a_driver_in_another_process(feeder, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(
        f"from rigs.spacemouse import install\ninstall({str(tmp_path / 'hid')!r})"
    )
    script = """
from rohil_workcell.drivers.spacemouse import SpaceMouse
mouse = SpaceMouse(180)
while mouse.poll().twist[0] > -1:
    pass
"""
    feeder.deflect(FORWARD)
    environment = os.environ | {"PYTHONPATH": f"{tmp_path}:{Path(rig.__file__).parents[1]}"}
    subprocess.run([sys.executable, "-c", script], env=environment, check=True, timeout=60)
