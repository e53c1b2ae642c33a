"""Running skills as on a robot: a person attends, markers may be hidden, and nobody tells of success.

The devices are the simulated assembly bench's.
"""

from dataclasses import replace

import numpy as np
import pytest

from rigs.cell import Person, press, simulated_workcell
from rigs.skills import TAUGHT_RUN
from rohil.skills.execution import Executor
from rohil.skills.plan import SkillArguments, SkillPlan, make_skill_plan
from rohil.skills.requests import Running
from rohil.skills.starts import check_fingers, check_layout
from rohil.skills.taught import Adding, add_taught
from rohil_policies.skills.space import SkillSpace
from rohil_sim.assembly.model import TASK_FRAME
from rohil_sim.assembly.world import AssemblyWorld
from rohil_workcell.assembly.env import hand_of
from rohil_workcell.assembly.jobs import TASK, Job
from rohil_workcell.assembly.kits import DEFAULT_KITS, NUT
from rohil_workcell.bench import Bench, Marker
from rohil_workcell.control import Workcell
from rohil_workcell.devices import Button, Grip, Role
from rohil_workcell.errors import RohilError
from rohil_workcell.pose import Pose, rotation_matrix
from rohil_workcell.task import Placement


class Lab:
    def __init__(self, folder):
        self.world, self.person, self.space = AssemblyWorld(Job(NUT, NUT.actions)), Person(), SkillSpace(folder)
        self.hidden, self.moved, self.speeds, self.confirms, self.marked = set(), {}, [], False, ("nut", "bolt")
        self.person.on_read = self.attend

    def attend(self, cue):
        self.speeds.append(np.linalg.norm(self.world.arm.state().twist[:3]))
        if "press Y" in cue.text and self.confirms:
            self.person.inputs.append(press(Button.SUCCESS))

    def pose_of(self, name):
        return None if name in self.hidden else self.moved.get(name) or self.world.pose_of(name)

    def run(self, name, progress=lambda *_: None):
        """With a new executor each time, as after a new launch."""
        markers = {name: Marker(id=number, size_m=0.02) for number, name in enumerate(self.marked)}
        bench = Bench(task_frame=Placement.of(TASK_FRAME), markers=markers)
        devices = {"robot": "real", "robot_ip": "127.0.0.1", "teleop": "keyboard", "task": TASK, "bench": bench}
        plan = SkillPlan(**devices, seed=0, stepped=False, space=self.space.folder, skill=None)
        cell = Workcell(self.world.arm, {}, self.world, TASK_FRAME, teleop=self.person, attended=True)
        self.speeds.clear()
        self.person.inputs.clear()
        return Executor(plan, cell, self).execute(self.space.get(name), Running(text=name), progress).report

    def assert_refuses(self, name, cause):
        before = self.world.arm.state()
        with pytest.raises(RohilError, match=cause):
            self.run(name)
        after = self.world.arm.state()
        assert (after.fault, after.pose.distance_to(before.pose)[0] < 0.001) == (before.fault, True)


@pytest.fixture
def lab(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    return Lab(tmp_path / "space")


@pytest.mark.parametrize("kit", DEFAULT_KITS.values(), ids=DEFAULT_KITS)
def test_every_start_that_skills_are_trained_on_is_accepted(kit):
    for actions in (*zip(kit.actions), kit.actions * 2):
        world = AssemblyWorld(job := Job(kit, actions), noisy=True)
        for seed in range(25):
            world.restart(seed)
            hand = hand_of(world.arm.state(), TASK_FRAME)
            check_fingers(job, hand)
            check_layout(job, hand, {name: world.pose_of(name) for name in (*job.part_names, *job.fixture_names)})


def test_a_start_that_does_not_hold_is_refused_before_the_arm_is_armed(lab):
    lab.assert_refuses("nut_place", "place needs a nut of 24 mm in the hand, but its fingers are 80 mm apart")
    lab.assert_refuses("nut_screw", "the nut is not on the bolt")
    bolt = lab.world.pose_of("bolt")
    for pose, cause in [
        (
            Pose(np.array([0.12, 0, 0])),
            "nut is at x 12.0 cm, y 0.0 cm in the task frame; skills are trained within ±8 cm",
        ),
        (Pose(bolt.position * 0.9), "bolt and nut are .* cm apart"),
        (Pose(np.array([0, 0, 0.05])), "should stand on the table"),
        (Pose(rotation=rotation_matrix([1.5, 0, 0])), "nut is not upright"),
    ]:
        lab.moved["nut"] = pose
        lab.assert_refuses("nut_pick", cause)
    lab.moved, lab.hidden = {}, {"bolt"}
    lab.assert_refuses("nut_pick", "no fresh pose of: bolt")
    assert lab.world.arm.state().fault


def test_a_marker_that_is_lost_while_go_is_awaited_is_refused_too(lab):
    lab.person.on_read = lambda _: lab.hidden.add("nut")
    with pytest.raises(RohilError, match="no fresh pose of: nut"):
        lab.run("nut_pick")


def test_a_skill_is_slow_until_a_person_confirms_it_on_this_bench(lab):
    def run():
        lab.world.restart(0)
        report = lab.run("nut_pick")
        assert report["succeeded"], report
        return report["slow"], max(lab.speeds) < 0.035

    assert run() == (True, True)
    assert lab.person.was_told("nut_pick (m16), a first run at 1/4 speed: stand clear")
    lab.confirms = True
    assert run() == (True, True)
    assert run() == (False, False)
    lab.marked = ("bolt", "nut")
    assert run() == (True, True)


def test_hidden_markers_are_no_news_and_a_held_part_is_remembered(lab):
    def hide_once_under_way(cue):
        if cue.role == Role.WATCH and lab.person.cues[-3].role == Role.WATCH:
            lab.hidden = {"nut", "bolt"}

    lab.person.on_read = hide_once_under_way
    assert lab.run("nut_pick")["succeeded"]
    lab.hidden = {"nut"}
    lab.assert_refuses("nut_pick", "pick needs an empty hand")
    assert lab.run("nut_place")["succeeded"]
    assert lab.world.facts().seated.all()


def test_fingers_that_are_shut_on_nothing_are_opened_before_a_pick(lab):
    lab.world.driver.grip(Grip.CLOSE)
    for _ in range(7):
        lab.world.wait_period()
    assert lab.world.arm.state().gripper < 0.02
    assert lab.run("nut_pick")["succeeded"]


def test_cancelling_holds_the_arm(lab):
    def cancel(_stage, done, _total):
        if done == 3:
            raise InterruptedError

    with pytest.raises(InterruptedError):
        lab.run("nut_pick", cancel)
    assert lab.speeds[-1] > 0.01
    cancelled_at = lab.world.arm.state().pose
    lab.world.wait_period()
    assert cancelled_at.distance_to(lab.world.arm.state().pose)[0] < 0.001


def test_a_taught_skill_runs_under_its_own_task(tmp_path):
    skill = add_taught(SkillSpace(tmp_path), Adding(run=TAUGHT_RUN, description="Plug in the connector."))
    plan = make_skill_plan(SkillArguments(space=tmp_path, skill=skill.name))
    executor = Executor(plan, replace(simulated_workcell(plan.task), teleop=Person()), markers=None)
    assert executor.execute(skill, Running(text=skill.name), lambda *_: None).trial.steps > 0
    with pytest.raises(RohilError, match="launch without skill:="):
        executor.execute(SkillSpace(tmp_path).get("nut_pick"), Running(text="nut_pick"), lambda *_: None)
