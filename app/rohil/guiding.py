"""`rohil task new` and `rohil task move`: teaching poses by bringing the tool to them."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from rohil.devices import newest_pictures, open_workcell
from rohil.pictures import crop_previews, first_pictures, overlays, recorded_goal, write_picture
from rohil.plan import Setup
from rohil.progress import console
from rohil.runs import Run, check_fits
from rohil_workcell.control import ControlLoop, Workcell
from rohil_workcell.devices import ArmCommand, Button, Camera, Cue, Role
from rohil_workcell.errors import DeviceError, InputError, RohilError
from rohil_workcell.files import update_yaml, validate, write_yaml
from rohil_workcell.pose import Pose
from rohil_workcell.safety import Limits
from rohil_workcell.task import Placement, Task, View, load_task

GOAL = "to the goal, with the task done"
NEW_TASK_POSES = (GOAL, "to where episodes start", "to one corner of the safety box", "to the opposite corner")
USER_STOP = "first press the robot's user stop: the arm is armed, and would pull against your hand"
MARGIN_M, MARGIN_DEG = 0.005, 10
RETRACT_M = 0.025
UNATTENDED_S = 120
MAX_STATE_AGE_S = 0.25


def guide(cell: Workcell, task: Task, where: str) -> Pose:
    """The tool's pose when the operator presses GO. They move a real arm by hand, so it must not be armed."""
    loop, deadline = ControlLoop(cell, task), cell.clock.now() + UNATTENDED_S
    # The first picture can take seconds, and what they pressed before they were asked is no answer.
    loop.tick(ArmCommand(), Cue(Role.GUIDE, where))
    if not (cell.scene or loop.state.fault):
        console.print(USER_STOP)
        while not loop.state.fault:
            loop.tick(ArmCommand(), Cue(Role.GUIDE, USER_STOP))
    console.print(f"guide the tool {where}, and press Enter in the window")
    while True:
        if not cell.attended and cell.clock.now() > deadline:
            raise RohilError(f"the scripted operator did not get {where}")
        if cell.scene and loop.state.fault:
            cell.arm.enable()
        steering = cell.scene and loop.operator_in_control
        loop.tick(loop.command_for(*loop.operator_action()) if steering else ArmCommand(), Cue(Role.GUIDE, where))
        if Button.GO in loop.operator.buttons:
            break
    if cell.clock.now() - loop.state.stamp > MAX_STATE_AGE_S:
        raise DeviceError(f"the arm's pose is out of date: {loop.state.fault}")
    return loop.state.pose


def blank_task(name: str, cameras: list[str], scene: str | None) -> Task:
    """Enough of a task to open the devices with."""
    given = {"name": name, "cameras": dict.fromkeys(cameras, View()), "scene": scene}
    return validate(Task, load_task("usb_insertion").model_dump() | given, "task new")


def new_task(setup: Setup, out: Path) -> dict[str, str | None]:
    if not setup.attended:
        raise InputError(f"teleop is {setup.teleop}; a new task needs a person, at spacemouse or keyboard")
    if out.exists():
        raise InputError(f"{out}: exists already; choose another file")
    previews, poses = partial(_previews, setup.task), []
    with open_workcell(setup, _roomy_limits(setup), previews) as (cell, cameras):
        rows = []
        for where in NEW_TASK_POSES:
            poses.append(cell.task_frame.inverse() @ guide(cell, setup.task, where))
            rows.append(crop_previews(setup.task, first_pictures(cameras)))
    write_yaml(out, task_through(setup.task, *poses))
    preview = write_picture(out.with_suffix(".png"), rows[:2]) if setup.task.cameras else None
    return {"task": str(out), "preview": preview}


def task_through(blank: Task, goal: Pose, start: Pose, *corners: Pose) -> Task:
    """The box reaches a little past the goal, so that the tool can press on it."""
    points = [pose.position + sign * MARGIN_M for pose in (goal, start) for sign in (-1, 1)]
    points += [corner.position for corner in corners]
    leeway = np.degrees(abs(start.error_to(goal)[3:])) + MARGIN_DEG
    content = blank.model_dump(include={"name", "scene", "cameras"}) | {
        "episode_steps": 150,
        "safety": {
            "low_m": np.min(points, axis=0).round(4).tolist(),
            "high_m": np.max(points, axis=0).round(4).tolist(),
            "rotation_deg": leeway.round().tolist(),
        },
        "reset": {"steps": [{"retract_m": RETRACT_M}], "pose": Placement.of(start)},
        "reward": {"goal": Placement.of(goal)},
    }
    return validate(Task, content, "the taught poses")


def move_task(setup: Setup, bench_file: Path, run: Run | None) -> dict[str, object]:
    task, goal = setup.task, setup.task.reward.goal
    if goal is None:
        raise InputError(f"task {task.name}: reward.goal is missing; the task frame is found by that pose")
    if setup.teleop == "none":
        raise InputError("teleop is none, but someone has to bring the tool to the goal")
    if not task.ends_in_place and (run or not setup.attended):
        raise InputError(
            f"task {task.name}: its successes end anywhere, so neither --run nor the scripted operator shows the goal; "
            "guide the tool to reward.goal yourself"
        )
    if run:
        check_fits(task, run.task, run.path)
    recorded = recorded_goal(run) if run else {}

    def pictures(cameras: Mapping[str, Camera]) -> list[np.ndarray]:
        return overlays(task, cameras, recorded) if recorded else newest_pictures(cameras)

    with open_workcell(setup, _roomy_limits(setup), pictures) as (cell, cameras):
        frame = (
            guide(cell, task, GOAL if task.ends_in_place else "to the pose that reward.goal describes")
            @ goal.pose.inverse()
        )
        overlay = write_picture(bench_file.with_suffix(".overlay.png"), [pictures(cameras)]) if recorded else None
    metres, radians = setup.bench.task_frame.pose.distance_to(frame)
    placement = Placement.of(frame)
    update_yaml(bench_file, "task_frame", placement)
    return {**placement.model_dump(), "moved_m": metres, "turned_deg": np.degrees(radians), "overlay": overlay}


def _previews(task: Task, cameras: Mapping[str, Camera]) -> list[np.ndarray]:
    return crop_previews(task, {name: frame.color for name, camera in cameras.items() if (frame := camera.read())})


def _roomy_limits(setup: Setup) -> Limits:
    """Only a simulated arm moves under these."""
    limits = Limits.of(setup.task, setup.bench.task_frame.pose)
    return replace(limits, low_m=np.full(3, -0.6), high_m=np.full(3, 0.6), turn_rad=np.full(3, np.pi / 2))
