"""Running skills as on a robot: a person attends, markers may be hidden, and nobody tells of success.

The devices are the simulated assembly bench's.
"""

import asyncio
import shutil
from dataclasses import replace
from itertools import islice

import numpy as np
import pytest
from aiohttp import ClientSession

from rigs.cell import Person, press, simulated_workcell
from rigs.skills import TAUGHT_RUN, add_drifter
from rohil.console.server import serving
from rohil.console.skills import skills_page
from rohil.guiding import USER_STOP, guide
from rohil.skills.errand import run_errand
from rohil.skills.execution import Executor
from rohil.skills.memory import BenchMemory, fingerprint
from rohil.skills.plan import Errand, SkillArguments, SkillPlan, make_skill_plan
from rohil.skills.requests import Running
from rohil.skills.starts import check_fingers, check_layout
from rohil.skills.taught import Adding, add_taught
from rohil_policies.skills.space import SkillSpace
from rohil_sim.assembly.model import TASK_FRAME
from rohil_sim.assembly.world import AssemblyWorld
from rohil_workcell.assembly.env import SkillEnv, hand_of
from rohil_workcell.assembly.jobs import TASK, Job
from rohil_workcell.assembly.kits import DEFAULT_KITS, NUT
from rohil_workcell.bench import Bench, Marker
from rohil_workcell.control import Workcell
from rohil_workcell.devices import Button, Grip, OperatorInput, Role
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
            self.person.inputs.append(press(Button.SUCCESS, Button.HOLD))

    def pose_of(self, name):
        return None if name in self.hidden else self.moved.get(name) or self.world.pose_of(name)

    def launch(self, name=None):
        markers = {name: Marker(id=number, size_m=0.02) for number, name in enumerate(self.marked)}
        bench = Bench(task_frame=Placement.of(TASK_FRAME), markers=markers)
        devices = {"robot": "real", "robot_ip": "127.0.0.1", "teleop": "keyboard", "task": TASK, "bench": bench}
        plan = SkillPlan(**devices, seed=0, stepped=False, space=self.space.folder, skill=name)
        cell = Workcell(self.world.arm, {}, self.world, TASK_FRAME, teleop=self.person, attended=True)
        return Executor(plan, cell, self), cell, plan

    def run(self, name, progress=lambda *_: None):
        """With a new executor each time, as after a new launch."""
        self.speeds.clear()
        self.person.inputs.clear()
        return self.launch()[0].execute(self.space.get(name), Running(text=name), progress).report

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


def test_n_overrules_a_believed_success_and_a_late_y_confirms_nothing(lab):
    def answer(question, *inputs):
        left = iter([OperatorInput(), *inputs])
        lab.world.restart(0)
        lab.person.on_read = lambda cue: question in cue.text and lab.person.inputs.extend(islice(left, 1))
        return lab.run("nut_pick")

    assert not answer("press N if not", press(Button.FAILURE))["succeeded"]
    assert answer("press Y", *[press(Button.SUCCESS)] * 3)["succeeded"]
    assert not BenchMemory(lab.launch()[2]).is_confirmed(
        fingerprint(lab.space.folder_of(lab.space.get("nut_pick")), "m16")
    )


def test_deleting_the_memory_counts_at_once(lab, tmp_path):
    memory = BenchMemory(lab.launch()[2])
    memory.confirm("a network")
    assert memory.is_confirmed("a network")
    shutil.rmtree(tmp_path / "state/rohil/benches")
    memory.leave(None)
    assert not memory.is_confirmed("a network")


def test_a_touch_needs_a_fresh_enter_the_user_stop_and_the_right_height(lab):
    arm, person, lab.marked = lab.world.arm, lab.person, ("nut",)
    person.inputs.extend([press(Button.GO), OperatorInput(), press(Button.GO)])
    guide(lab.launch()[1], TASK, "anywhere")
    assert not person.inputs

    def attend(cue):
        person.inputs.append(press(Button.GO))
        if sum(USER_STOP in each.text for each in person.cues) == 5:
            arm.trip("the user stop is pressed")

    arm.enable()
    person.on_read = attend
    with pytest.raises(RohilError, match=r"bolt was touched .* but its top is at 4\.0 cm"):
        lab.run("nut_pick")
    assert arm.state().fault == "the user stop is pressed"


def test_the_gripper_button_in_a_pause_counts_as_help_and_is_tracked(lab):
    env = SkillEnv(Job(NUT, ("pick",)), lab.launch()[1], lab)
    env.reset()
    lab.person.inputs.extend([press(Button.PAUSE), OperatorInput(), press(Button.GRIPPER), OperatorInput()])
    assert env.step(np.zeros(5))[4]["operator"]
    assert env.tracker.closing.all()


def test_an_errand_says_a_refusal_lets_the_hand_be_opened_and_keeps_its_results(lab):
    keys = iter([OperatorInput(), press(Button.GRIPPER), *[OperatorInput()] * 5])

    def attend(cue):
        if "needs an empty hand" in cue.text:
            lab.person.inputs.extend(islice(keys, 1))
            if lab.world.arm.state().gripper > 0.9:
                raise KeyboardInterrupt

    lab.person.on_read = attend
    result = run_errand(*lab.launch("nut_pick"), Errand(asked=Running(text="nut_pick"), episodes=2, as_json=False))
    assert (result["episodes"], result["success_rate"]) == (1, 1)


def test_the_console_shows_the_skill_that_would_run(tmp_path):
    space = SkillSpace(tmp_path)
    add_drifter(space, "small", "Lift the small one.", kit="m12")

    class Retrieval:
        async def find(self, text):
            return {"whole": [{"id": space.get("nut_pick").id}] * ("nut" in text)}

    async def shown(*bodies):
        async with serving([skills_page(Retrieval(), space, None, None)]) as address, ClientSession() as web:
            return [(await (await web.post(f"{address}api/skills/find", json=body)).json())["whole"] for body in bodies]

    bodies = [{"text": "grab the nut"}, {"text": "grab the nut", "kit": "m12"}, {"text": "small"}, {"text": "sing"}]
    names = [[skill["name"] for skill in whole] for whole in asyncio.run(shown(*bodies))]
    assert names == [["nut_pick"], ["small"], ["small"], []]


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
