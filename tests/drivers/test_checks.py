"""The hardware checks of `rohil doctor`."""

import resource
import sys
import threading

import pytest

from rigs.panda import TOOL
from rigs.realsense import RealSenseRig
from rohil_workcell.bench import CameraSetup, Payload, load_bench
from rohil_workcell.drivers import checks


def verdicts(findings):
    assert all(bool(finding.fix) != finding.ok for finding in findings)
    return [finding.ok for finding in findings]


def test_the_kernel_is_real_time_only_if_its_flag_says_so(tmp_path):
    flag = tmp_path / "realtime"
    assert verdicts(checks.realtime_kernel(flag)) == [False]
    for content, ok in [("0\n", False), ("1\n", True)]:
        flag.write_text(content)
        assert verdicts(checks.realtime_kernel(flag)) == [ok]


@pytest.mark.parametrize(("limit", "ok"), [(0, False), (98, False), (99, True), (resource.RLIM_INFINITY, True)])
def test_control_needs_the_highest_priority(monkeypatch, limit, ok):
    monkeypatch.setattr(resource, "getrlimit", lambda _: (limit, limit))
    assert verdicts(checks.realtime_priority()) == [ok]


def test_the_libfranka_build_is_named_with_its_robot(tmp_path):
    assert "FR3" in checks.libfranka()[0].detail
    assert verdicts(checks.libfranka(tmp_path)) == [False]
    (tmp_path / "franky_control.libs").mkdir()
    (tmp_path / "franky_control.libs" / "libfranka-0a1b2c3d.so.0.9.2").touch()
    assert checks.libfranka(tmp_path)[0].detail == "0.9.2, which talks only to a Panda"


def test_udev_rules_count_only_if_they_grant_access(tmp_path):
    rules, folders = tmp_path / "50-lab.rules", [tmp_path, tmp_path / "absent"]
    advised = checks.SPACEMOUSE_UDEV_FIX.split("'")[1]
    rules.write_text(f'# {advised}\nATTRS{{idVendor}}=="8086", ATTR{{power/control}}="auto"')
    assert verdicts(checks.udev_rules(folders)) == [False, False]
    rules.write_text(f'{advised}\nATTRS{{idVendor}}=="8086", ATTRS{{idProduct}}=="0b5b", MODE:="0666"')
    assert verdicts(checks.udev_rules(folders)) == [True, True]


def test_an_unrelated_rule_for_the_same_vendor_does_not_count(tmp_path):
    (tmp_path / "70-other.rules").write_text(
        'KERNEL=="hidraw*", ATTRS{idVendor}=="046d", ATTRS{idProduct}=="c52b", TAG+="uaccess"\n'
        'ATTRS{idVendor}=="8086", ATTRS{idProduct}=="9500", MODE="0664"'
    )
    assert verdicts(checks.udev_rules([tmp_path])) == [False, False]


def test_each_of_the_benchs_cameras_must_be_present_on_usb_3():
    cameras = {name: CameraSetup(serial=name) for name in ("fast", "slow", "absent")}
    bench = load_bench(None).model_copy(update={"cameras": cameras})
    with RealSenseRig(serial="fast") as rig, RealSenseRig(serial="slow", usb="2.1", context=rig.context):
        findings = checks.realsense_cameras(bench, rig.context)
    assert verdicts(findings) == [True, True, False, False]
    assert "USB 2.1" in findings[2].detail
    assert "cameras.absent.serial" in findings[3].fix


def test_the_spacemouse_must_be_readable(feeder, tmp_path):
    assert verdicts(checks.spacemouse()) == [True]
    (tmp_path / "hid").chmod(0)
    assert "udev" in checks.spacemouse()[0].fix


@pytest.mark.parametrize(
    ("library", "module", "check"),
    [
        ("franky", "panda", lambda: checks.robot_link("", Payload())),
        ("pyrealsense2", "realsense", lambda: checks.realsense_cameras(load_bench(None))),
        ("pyspacemouse", "spacemouse", checks.spacemouse),
    ],
)
def test_a_missing_library_is_a_finding(monkeypatch, library, module, check):
    monkeypatch.setitem(sys.modules, library, None)
    monkeypatch.delitem(sys.modules, f"rohil_workcell.drivers.{module}", raising=False)
    (finding,) = check()
    assert not finding.ok
    assert f"pip install {'-U ' * (library == 'franky')}{library}" in finding.fix


@pytest.mark.parametrize(("rate", "ok"), [(1.0, True), (0.97, False)])
def test_the_link_is_measured_without_moving_the_arm(robot, rate, ok):
    robot.set_success_rate(rate)
    findings = checks.robot_link(robot.address, Payload(), seconds=0.2)
    assert verdicts(findings) == [ok]
    assert f"{rate:.1%}" in findings[0].detail
    assert robot.tool_pose().distance_to(TOOL)[0] < 5e-4
    assert not robot.in_control()


def test_a_reflex_during_the_measurement_is_a_finding(robot, eventually):
    saboteur = threading.Thread(target=lambda: eventually(robot.in_control) and robot.reflex())
    saboteur.start()
    (finding,) = checks.robot_link(robot.address, Payload(), seconds=10)
    saboteur.join()
    assert not finding.ok
    assert "reflex" in finding.detail
