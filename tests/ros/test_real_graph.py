"""`robot:=real`, with the unmodified drivers on their real libraries, and the table of faults.

One graph serves most rows, as a robot would serve a working day.
"""

import os
import shutil
import signal
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pytest

from rigs.cli import new_run, usb_task
from rigs.graph import Launch, episodes_of, screen, wait_for
from rigs.panda import TOOL, PandaRig
from rigs.spacemouse import SpaceMouseFeeder
from rohil_policies.data.run import RunFolder

BENCH = """
task_frame: {position_m: [0.5, 0, 0.05]}
cameras:
  wrist: {serial: 123456, resolution: [160, 120]}
"""
HOLDS_WITHIN_S = 0.2
STALLS = ("input device is not connected", "gives no new image")


class Lab:
    def __init__(self, stack, folder):
        self.stack, self.folder, tests = stack, folder, Path(__file__).parents[1]
        self.robot, self.desk = stack.enter_context(PandaRig()), stack.enter_context(screen())
        self.mouse = stack.enter_context(SpaceMouseFeeder(folder / "mouse"))
        self.run = new_run(folder / "run", usb_task(demonstrations=1, episode_steps=3000), robot="real")
        (folder / "bench.yaml").write_text(BENCH)
        paths = [tests / "rigs/devices_in_nodes", tests, *filter(None, [os.environ.get("PYTHONPATH")])]
        self.environment = {"PYTHONPATH": os.pathsep.join(map(str, paths)), "RIG_SPACEMOUSE": str(folder / "mouse")}
        self.launch("mode:=record", "episodes:=100")

    def launch(self, *words):
        real = ("robot:=real", f"robot_ip:={self.robot.address}", f"bench:={self.folder / 'bench.yaml'}")
        graph = Launch(self.run, *real, *words, environment=self.environment | self.desk.environment)
        self.graph = self.stack.enter_context(graph).listen()
        self.graph.wait_for(lambda: self.role == "wait")

    @property
    def role(self):
        return self.graph.newest("cue", "role")

    def go(self, role="demonstrate"):
        """Press Enter whenever asked, until an episode is under way."""
        self.mouse.deflect([0] * 6)
        self.graph.wait_for(lambda: self.desk.keys("key", "Return", "sleep", "0.3") or self.role == role)

    def steer(self, role="demonstrate"):
        """Returns with the tool moving across the box."""
        self.go(role)
        start = self.robot.tool_pose().position
        self.mouse.deflect([0, 0.3 if start[1] > 0 else -0.3, 0, 0, 0, 0])
        self.graph.wait_for(lambda: abs(self.robot.tool_pose().position[1] - start[1]) > 0.005, 20)

    def pass_time(self, seconds):
        until = self.robot.now() + seconds
        wait_for(lambda: self.robot.now() >= until)

    def assert_holds(self):
        self.pass_time(HOLDS_WITHIN_S)
        held = self.robot.tool_pose()
        self.pass_time(0.8)
        assert held.distance_to(self.robot.tool_pose())[0] < 0.001

    def is_told(self, text):
        return text in (self.graph.newest("arm", "fault") or "") + self.graph.newest("cue", "text")

    def wait_through_stalls(self, condition, *keys):
        """A node that gets no CPU for a moment pauses the episode and may drop a key, so press again and go on."""

        def met():
            value = condition()
            if not value and self.role == "wait" and any(map(self.is_told, STALLS)):
                self.desk.keys("key", *keys, "Return", "sleep", "0.3")
            return value

        self.graph.wait_for(met)

    def succeed(self):
        """Ends the episode, and returns it as stored."""
        stored = RunFolder(self.run).episodes
        before = len(stored())
        self.mouse.deflect([0] * 6)
        self.desk.keys("key", "y")
        self.wait_through_stalls(lambda: stored()[before:], "y")
        return episodes_of(self.run)[before]


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    with ExitStack() as stack:
        yield Lab(stack, tmp_path_factory.mktemp("lab"))


@pytest.fixture(autouse=True)
def _was_safe(lab):
    yield
    assert lab.robot.peak_speed() < 0.25
    assert lab.robot.received()["grips"] == []


def test_a_disarmed_arm_is_untouched_by_the_operator_and_by_a_simulation_beside_it(lab, tmp_path):
    lab.mouse.deflect([1, 0, 0, 0, 0, 0])
    run = shutil.copytree(Path(__file__).parents[1] / "app/stored/v1", tmp_path / "sim")
    with Launch(run, "mode:=eval", "episodes:=1") as simulation:
        assert simulation.finish() == 0, simulation.output
    assert not lab.robot.in_control()
    assert lab.robot.tool_pose().distance_to(TOOL)[0] < 1e-4
    assert not any(command["has_target"] for command in lab.graph.heard["command"])


def test_a_demonstration_is_recorded(lab):
    lab.steer()
    episode = lab.succeed()
    assert abs(episode.observations["state"][-1, 1]) > 0.004
    assert episode.observations["wrist"][-1, 5, 5, 0] > 150  # The rig's red wall.
    assert episode.record["wrist.depth"][-1, 5, 5] == pytest.approx(5000, abs=10)


def test_camera_unplugged(lab):
    lab.steer()
    os.kill(lab.graph.nodes()["cameras"], signal.SIGUSR1)
    lab.mouse.deflect([0] * 6)
    lab.wait_through_stalls(lambda: lab.is_told("camera wrist"))
    lab.assert_holds()
    os.kill(lab.graph.nodes()["cameras"], signal.SIGUSR2)
    lab.steer()
    episode = lab.succeed()
    frames = episode.observations["wrist"]
    assert not episode.valid.all()
    assert (frames[1:] != frames[:-1]).any(axis=(1, 2, 3)).all()


def test_spacemouse_unplugged_while_deflected(lab):
    lab.steer()
    lab.mouse.unplug()
    lab.graph.wait_for(lambda: lab.is_told("not connected"))
    lab.assert_holds()
    lab.mouse.replug()
    lab.assert_holds()
    assert lab.role == "wait"


def test_reflex(lab):
    lab.steer()
    lab.robot.reflex()
    lab.graph.wait_for(lambda: lab.is_told("reflex"))
    lab.assert_holds()


def test_lost_connection(lab):
    lab.steer()
    lab.robot.drop_link()
    lab.graph.wait_for(lambda: lab.is_told("cable") or lab.is_told("link"))
    lab.assert_holds()
    lab.robot.restore_link()
    lab.assert_holds()
    assert not lab.robot.in_control()


def test_nan_target(lab):
    lab.steer()
    lab.graph.send_target([np.nan, 0.0, 0.1])
    lab.graph.wait_for(lambda: lab.is_told("not finite"))
    lab.assert_holds()


def test_target_far_outside_the_box(lab):
    lab.go()
    for _ in range(150):
        lab.graph.send_target([5.0, -5.0, 5.0])
        lab.pass_time(0.01)
    assert 0.52 < lab.robot.tool_pose().position[0] < 0.545
    assert lab.robot.tool_pose().position[2] < 0.14


def test_reset_from_a_jammed_plug(lab):
    lab.go()
    lab.mouse.deflect([0, 0, -0.5, 0, 0, 0])
    lab.graph.wait_for(lambda: lab.robot.tool_pose().position[2] < 0.09)
    lab.robot.push([0, 0, -25, 0, 0, 0])
    lab.succeed()
    lab.wait_through_stalls(lambda: lab.is_told("free the tool"))
    lab.assert_holds()
    lab.robot.push([0] * 6)


def test_actor_killed(lab):
    lab.steer()
    before = len(episodes_of(lab.run))
    os.kill(lab.graph.nodes()["actor"], signal.SIGKILL)
    lab.graph.wait_for(lambda: "panda" not in lab.graph.nodes() or lab.is_told("shutting down"))
    lab.assert_holds()
    assert lab.graph.finish() == 1
    assert "node actor was killed by SIGKILL" in lab.graph.output
    assert len(episodes_of(lab.run)) == before > 0


def test_it_trains_and_deploys_and_the_policy_yields_to_a_dead_camera_and_to_the_operator(lab):
    lab.launch("steps:=25")
    lab.go("supervise")
    lab.graph.wait_for(lambda: lab.desk.keys("key", "Return", "sleep", "0.3") or lab.graph.process.poll() is not None)
    assert lab.graph.finish() == 0, lab.graph.output
    assert "updates: 70\n" in lab.graph.output
    lab.launch("mode:=deploy", "episodes:=1")
    lab.go("watch")
    os.kill(lab.graph.nodes()["cameras"], signal.SIGUSR1)
    lab.wait_through_stalls(lambda: lab.is_told("camera wrist"))
    lab.assert_holds()
    assert not lab.graph.newest("command", "has_target")
    os.kill(lab.graph.nodes()["cameras"], signal.SIGUSR2)
    lab.steer("watch")
    lab.desk.keys("key", "y")
    assert lab.graph.finish() == 0, lab.graph.output
    assert "success rate: 0.0\n" in lab.graph.output  # It was helped.
