"""The one Gymnasium environment, over whichever devices a workcell has."""

import logging
from collections.abc import Callable
from typing import Any

import gymnasium as gym
import numpy as np

from rohil_workcell.control import ControlLoop, Workcell
from rohil_workcell.devices import ArmCommand, ArmState, Button, Cue, Grip, Outcome, Role
from rohil_workcell.errors import ResetBlockedError
from rohil_workcell.pose import Pose, rotate_spatial
from rohil_workcell.reset import Resetter
from rohil_workcell.task import Task

Observation = dict[str, np.ndarray]
Judge = Callable[[Observation], bool]

STATE_SIZE = 19
POSE, TWIST, WRENCH, OPENING = slice(0, 6), slice(6, 12), slice(12, 18), 18
"""The parts of an observation's state."""
STATE_BOUND = 1000.0
GRIPPER_PENALTY = -0.02
DEPTH_UNIT_M = 1e-4
OVERRULE_S = 1.0


def observation_space(task: Task) -> gym.spaces.Dict:
    views = {name: gym.spaces.Box(0, 255, (v.size, v.size, 3), np.uint8) for name, v in task.cameras.items()}
    return gym.spaces.Dict({"state": gym.spaces.Box(-STATE_BOUND, STATE_BOUND, (STATE_SIZE,)), **views})


def action_space(task: Task) -> gym.spaces.Box:
    return gym.spaces.Box(-1, 1, (6 + task.gripper,))


class WorkcellEnv(gym.Env):
    """One task on one workcell.

    An action is a step of the tool along and about its own axes, from −1 to 1, then the gripper if the task has
    one (below −0.5 closes, above 0.5 opens). `state` is the pose relative to the episode's first (3 + 3), the
    twist (6) and the wrench (6) in the tool's axes, and the gripper's opening.

    `reset(options={"role": ...})` says whether the operator is to `demonstrate`, `supervise` or `watch`;
    with `"in_place": True` the episode starts where the arm stands.
    A step's info holds the executed `action`; whether the `operator` chose it; `valid`, false if a pause or
    a fault came between the two observations; `discard`; and `gripper_penalty`. Under `record` is what an
    episode keeps beside each observation.
    """

    def __init__(self, task: Task, cell: Workcell, classifier: Judge | None = None) -> None:
        self.task, self.cell = task, cell
        self.observation_space, self.action_space = observation_space(task), action_space(task)
        self._classifier = classifier
        self._loop = ControlLoop(cell, task)
        self._resetter = Resetter(self._loop, task)
        self._cue = Cue(Role.SUPERVISE)
        self._origin = self._loop.state
        self._steps = self._operator_steps = 0
        self._awaits_go = True

    @property
    def arm_state(self) -> ArmState:
        return self._loop.state

    @property
    def gripper_is_open(self) -> bool:
        return self._loop.gripper_is_open

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        super().reset(seed=seed)
        loop, scene = self._loop, self.cell.scene
        self._cue = Cue(Role((options or {}).get("role", Role.SUPERVISE)))
        self._steps = self._operator_steps = 0
        if scene and seed is not None:
            scene.restart(seed)
            loop.frames.clear()
        in_place = (options or {}).get("in_place", False)
        if self._awaits_go or loop.was_idle() or (scene and seed is not None):
            loop.wait_for_operator(f"stand clear: the arm will move{'' if in_place else ' to the start'}")
            self._awaits_go = False
        start = None if in_place else self._draw_start()
        if start:
            self._go_to(start)
        self.cell.arm.tare()
        if scene and start:
            scene.shuffle(int(self.np_random.integers(2**31)))
        loop.tick(ArmCommand() if loop.interruption() else ArmCommand(start), self._cue)
        if reason := loop.interruption() or loop.look():
            loop.wait_for_operator(reason)
        self._origin = loop.state
        return self._observe(), {"record": self._record(success_button=False)}

    def step(self, action: np.ndarray) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        loop = self._loop
        if np.shape(action) != self.action_space.shape:
            raise ValueError(f"an action has shape {self.action_space.shape}, not {np.shape(action)}")
        by_operator = loop.operator_in_control or self._cue.role not in (Role.SUPERVISE, Role.WATCH)
        twist, grip = loop.operator_action() if by_operator else self._split(action)
        loop.pressed.clear()
        finite = bool(np.isfinite(twist).all())
        loop.tick(loop.command_for(twist, grip) if finite else ArmCommand(Pose(twist[:3] * np.nan)), self._cue)
        self._steps += 1

        interruption = loop.interruption() or loop.look()
        if interruption and not loop.state.fault:
            by_operator |= loop.wait_for_operator(interruption, until_fault=True)
        buttons, faulted = loop.pressed, bool(loop.state.fault)
        observation = self._observe()
        record = self._record(Button.SUCCESS in buttons)
        judged = not faulted and Button.SUCCESS not in buttons and self._judge(observation)
        if judged and self.task.reward.source == "classifier" and self.cell.attended:
            self.await_objection(OVERRULE_S)
        failed = Button.FAILURE in buttons
        succeeded = not failed and (judged or Button.SUCCESS in buttons)
        terminated, discard = succeeded or failed, Button.DISCARD in buttons
        cut_short = faulted or discard or Button.RESET in buttons
        truncated = not terminated and (cut_short or self._steps >= self.task.episode_steps)
        self._operator_steps += by_operator
        executed = np.append(np.nan_to_num(twist), grip)[: 6 + self.task.gripper]
        info = {
            "action": executed.astype(np.float32),
            "operator": by_operator,
            "valid": not interruption,
            "discard": discard,
            "gripper_penalty": GRIPPER_PENALTY if grip != Grip.STAY else 0.0,
            "record": record,
        }
        if terminated or truncated:
            self.cell.arm.command(ArmCommand())
            if self.cell.spectator and not discard:
                self.cell.spectator.ended(self._outcome(succeeded))
        return observation, float(succeeded), terminated, truncated, info

    def close(self) -> None:
        self.cell.arm.command(ArmCommand())

    def await_objection(self, seconds: float) -> bool:
        """Hold, so that a person can contradict a success that is only believed. Returns whether they did."""
        objections = {Button.FAILURE, Button.DISCARD}
        for _ in range(round(seconds * self.task.control_hz)):
            if not self._loop.pressed & objections:
                self._loop.tick(ArmCommand(), Cue(Role.WATCH, "success? press N if not"))
        return bool(self._loop.pressed & objections)

    def _outcome(self, succeeded: bool) -> Outcome:
        shown, seconds = self._cue.role == Role.DEMONSTRATE, self._steps * self.task.period_s
        return Outcome(shown, succeeded, self._steps, self._operator_steps, seconds)

    def _go_to(self, start: Pose) -> None:
        try:
            self._resetter.run(start)
        except ResetBlockedError as blocked:
            if not self.cell.scene:
                raise
            # It has stopped. With nobody there to free the tool by hand, the simulator does so, once.
            logging.getLogger(__name__).warning("%s; the simulator frees the tool", blocked)
            self.cell.scene.restart(0)
            self._resetter.run(start)

    def _split(self, action: np.ndarray) -> tuple[np.ndarray, Grip]:
        if not np.isfinite(action).all():  # Clipping would turn infinity into full speed.
            return np.full(6, np.nan), Grip.STAY
        clipped = np.clip(action, -1, 1, dtype=float)
        return clipped[:6], Grip(round(clipped[6])) if self.task.gripper else Grip.STAY

    def _draw_start(self) -> Pose:
        reset = self.task.reset
        jitter = np.append(reset.jitter_m, np.radians(reset.jitter_deg))
        return self.cell.task_frame @ reset.pose.pose.moved(self.np_random.uniform(-jitter, jitter))

    def _observe(self) -> Observation:
        arm, tip = self._loop.state, self._loop.tip
        to_tool = arm.pose.rotation.T
        parts = [
            ((self._origin.pose @ tip).inverse() @ arm.pose @ tip).vector,
            rotate_spatial(to_tool, arm.twist),
            rotate_spatial(to_tool, arm.wrench),
            np.array([arm.gripper]),
        ]
        state = np.nan_to_num(np.concatenate(parts)).clip(-STATE_BOUND, STATE_BOUND).astype(np.float32)
        return {"state": state, **{name: frame.color.copy() for name, frame in self._loop.frames.items()}}

    def _judge(self, observation: Observation) -> bool:
        reward = self.task.reward
        if reward.source == "pose" and reward.goal:
            metres, radians = self._loop.state.pose.distance_to(self.cell.task_frame @ reward.goal.pose)
            return bool(metres <= reward.tolerance_m and np.degrees(radians) <= reward.tolerance_deg)
        if reward.source == "classifier" and self._classifier:
            return self._classifier(observation)
        return reward.source == "scene" and self.cell.scene is not None and self.cell.scene.succeeded()

    def _since_start(self, stamp: float) -> np.ndarray:
        """To the nanosecond, so that the clock's age leaves no trace in the last digits."""
        return np.array(round(stamp - self._origin.stamp, 9))

    def _record(self, success_button: bool) -> dict[str, np.ndarray]:
        arm = self._loop.state
        record = {
            "success_button": np.array(success_button),
            "time": self._since_start(arm.stamp),
            "clock": self._since_start(self._loop.ticked_at),
            "tool_pose": (self.cell.task_frame.inverse() @ arm.pose).matrix,
        }
        for name, frame in self._loop.frames.items():
            record[f"{name}.time"] = self._since_start(frame.stamp)
            record[f"{name}.intrinsics"] = frame.intrinsics.copy()
            if mount := self.cell.mounts.get(name):
                record[f"{name}.exposure_us"] = np.array(mount.exposure_us)
                if eye := mount.in_base(arm.pose):
                    record[f"{name}.pose"] = (self.cell.task_frame.inverse() @ eye).matrix
            if frame.depth is not None:
                units = np.rint(frame.depth / DEPTH_UNIT_M)
                record[f"{name}.depth"] = np.where(units < 2**16, units, 0).astype(np.uint16)
        return record
