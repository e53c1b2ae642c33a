"""The device protocols over ROS, as the actor sees them."""

import secrets
import time
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import Any

from rohil_msgs import msg, srv
from std_msgs.msg import Empty, UInt64
from std_srvs.srv import Trigger

from rohil_nodes import conversions as convert
from rohil_nodes import topics
from rohil_nodes.process import Process
from rohil_workcell.clock import WallClock
from rohil_workcell.control import Workcell
from rohil_workcell.devices import (
    Activity,
    ArmCommand,
    ArmState,
    Button,
    Camera,
    Clock,
    Cue,
    Frame,
    OperatorInput,
    Outcome,
    Role,
)
from rohil_workcell.errors import DeviceError
from rohil_workcell.safety import SILENT
from rohil_workcell.teleop import SILENCE_S, Presses, SecondStation, is_steering

PACED_S = 3.0
"""For this long after the last steering key."""
RETRY_S = 5.0
ENABLE_S = 40.0
"""Longer than the driver takes to give up on a robot."""


class Caller:
    """A service whose calls block."""

    def __init__(self, process: Process, service: topics.Service) -> None:
        self._process, self._client = process, service.client(process.node)

    def __call__(self, request: Any) -> Any:
        """For requests that are safe to repeat: DDS can lose one that is made while discovery is settling."""
        while (response := self.once(request, RETRY_S)) is None:
            pass
        return response

    def once(self, request: Any, patience_s: float) -> Any:
        """None if no answer comes."""
        self._process.spin_until(self._client.service_is_ready)
        answer, deadline = self._client.call_async(request), time.monotonic() + patience_s
        self._process.spin_until(lambda: answer.done() or time.monotonic() > deadline)
        self._client.remove_pending_request(answer)
        return answer.result()


class RosArm:
    def __init__(self, process: Process) -> None:
        self._process, self._commander = process, secrets.token_hex(8)
        self._newest: Any = None
        self.sequence = 0
        self._commands = topics.ARM_COMMAND.publisher(process.node)
        self._enable, self._tare = Caller(process, topics.ENABLE_ARM), Caller(process, topics.TARE)
        topics.ARM_STATE.subscribe(process.node, self._receive)
        process.spin_until(lambda: self._newest and self._commands.get_subscription_count())

    @property
    def stamp(self) -> float:
        return convert.stamp_of(self._newest)

    def now(self) -> float:
        return self.stamp if self._process.setup.stepped else time.time()

    def state(self) -> ArmState:
        state = convert.to_state(self._newest)
        silent = self.now() - state.stamp > SILENCE_S
        return replace(state, fault=state.fault or SILENT) if silent else state

    def command(self, command: ArmCommand) -> None:
        self.sequence += 1
        self._commands.publish(convert.command_message(command, self.now(), self._commander, self.sequence))

    def enable(self) -> None:
        request = srv.EnableArm.Request(commander=self._commander)
        # One press is one try. A repeat could arm the robot long after the operator has walked up to it.
        response = self._enable.once(request, ENABLE_S) if self._process.setup.attended else self._enable(request)
        if response is None:
            raise DeviceError("the arm's node did not answer")
        self._newest = response.state
        if response.refusal:
            raise DeviceError(response.refusal)

    def tare(self) -> None:
        self._tare(Trigger.Request())

    def _receive(self, message: Any) -> None:
        # A message that was under way during `enable` must not bring the old fault back.
        if convert.stamp_of(message) > self.stamp:
            self._newest = message


class SteppedClock:
    def __init__(self, process: Process, arm: RosArm) -> None:
        self._process, self._arm, self._steps = process, arm, topics.STEP.publisher(process.node)

    def now(self) -> float:
        return self._arm.stamp

    def wait_period(self) -> None:
        before = self.now()
        self._steps.publish(UInt64(data=self._arm.sequence))
        self._process.spin_until(lambda: self.now() > before)


class RosCamera:
    """Joins colour, depth and intrinsics by their stamp."""

    def __init__(self, process: Process, prefix: str) -> None:
        self._process = process
        self._parts: list[Any] = [None] * 3
        self.frame: Frame | None = None
        for index, topic in enumerate((topics.COLOR, topics.DEPTH, topics.CAMERA_INFO)):
            topic.of(prefix).subscribe(process.node, partial(self._receive, index))

    def read(self) -> Frame | None:
        for _ in self._parts:
            self._process.spin_once(0)
        return self.frame

    def _receive(self, index: int, message: Any) -> None:
        self._parts[index] = message
        if len({convert.stamp_of(part) for part in self._parts}) == 1:
            self.frame = convert.to_frame(*self._parts)


class TriggeredCamera(RosCamera):
    """In stepped time the simulator renders only when asked, so a reset costs no pictures."""

    def __init__(self, process: Process, name: str) -> None:
        super().__init__(process, f"cameras/{name}/view")
        self._trigger = topics.TRIGGER.of(name).publisher(process.node)

    def read(self) -> Frame | None:
        self.frame, self._parts = None, [None] * 3
        self._trigger.publish(Empty())
        self._process.spin_until(lambda: self.frame)
        return self.frame


class RosJoy:
    """One input device."""

    def __init__(self, process: Process, topic: topics.Topic, now: Callable[[], float]) -> None:
        self._now, self._presses = now, Presses()
        self.heard_at = self.touched_at = -float("inf")
        topic.subscribe(process.node, self._receive)

    def take(self) -> OperatorInput:
        operator = self._presses.take()
        if self._now() - self.heard_at <= SILENCE_S:
            return operator
        return OperatorInput(buttons=operator.buttons - {Button.HOLD}, connected=False)

    def _receive(self, message: Any) -> None:
        self.heard_at, operator = convert.stamp_of(message), convert.to_operator_input(message)
        if is_steering(operator):
            self.touched_at = self.heard_at
        self._presses.add(operator, late=self._now() - self.heard_at > SILENCE_S)


class RosTeleop:
    """The teleop node's device, if there is one, and the console."""

    def __init__(self, process: Process, clock: Clock) -> None:
        self._process, self._clock, teleop = process, clock, process.setup.teleop
        self._cues = topics.CUE.publisher(process.node)
        self._device = None if teleop in ("none", "console") else RosJoy(process, topics.JOY, clock.now)
        self.console = RosJoy(process, topics.CONSOLE_JOY, time.time)
        self._station = SecondStation(required=teleop == "console", attended=process.setup.attended)

    def read(self, cue: Cue) -> OperatorInput:
        now, device = self._clock.now(), self._device
        self._cues.publish(msg.Cue(header=convert.header(now), role=cue.role.value, text=cue.text))
        if device and self._process.setup.stepped:
            self._process.spin_until(lambda: device.heard_at > now - 1e-6)
        return self._station.over(device.take() if device else OperatorInput(), self.console.take())


class RosSpectator:
    """Tells the console what happens. While a person has a hand in it, stepped time is slowed to the wall's."""

    def __init__(self, process: Process, console: RosJoy, cameras: Iterable[Camera] = ()) -> None:
        node, setup = process.node, process.setup
        self._activity, self._confidence = topics.ACTIVITY.publisher(node), topics.CONFIDENCE.publisher(node)
        self._outcome, self._console, self._cameras = topics.OUTCOME.publisher(node), console, cameras
        self._pace = WallClock(setup.task.period_s, process.spin_for) if setup.stepped else None

    def ticked(self, activity: Activity) -> None:
        if self._activity.get_subscription_count():
            cue, in_control = activity.cue, activity.operator_in_control
            self._activity.publish(msg.Activity(role=cue.role.value, text=cue.text, operator_in_control=in_control))
        if self._pace and (activity.attended or time.time() - self._console.touched_at < PACED_S):
            if activity.cue.role in (Role.WAIT, Role.RESET):  # Nothing else asks for pictures then.
                for camera in self._cameras:
                    camera.read()
            self._pace.wait_period()

    def judged(self, probability: float, threshold: float) -> None:
        self._confidence.publish(msg.Confidence(probability=probability, threshold=threshold))

    def ended(self, outcome: Outcome) -> None:
        self._outcome.publish(convert.outcome_message(outcome))


class RosScene:
    def __init__(self, process: Process, clock: Clock) -> None:
        self._process, self._clock = process, clock
        self._sight, self._reset = topics.Latest(process.node, topics.SIGHT), Caller(process, topics.RESET_SCENE)

    def restart(self, seed: int) -> None:
        self._reset(srv.ResetScene.Request(seed=seed, restart=True))

    def shuffle(self, seed: int) -> None:
        self._reset(srv.ResetScene.Request(seed=seed))

    def succeeded(self) -> bool:
        oldest = self._clock.now() - (1e-6 if self._process.setup.stepped else SILENCE_S)
        self._process.spin_until(lambda: convert.stamp_of(self._sight.message) > oldest)
        return self._sight.message.succeeded


def ros_workcell(process: Process) -> Workcell:
    setup, arm = process.setup, RosArm(process)
    clock: Clock = SteppedClock(process, arm) if setup.stepped else WallClock(setup.task.period_s, process.spin_for)
    cameras = {
        name: TriggeredCamera(process, name) if setup.stepped else RosCamera(process, f"cameras/{name}/view")
        for name in setup.task.cameras
    }
    teleop = RosTeleop(process, clock)
    return Workcell(
        arm=arm,
        cameras=cameras,
        clock=clock,
        task_frame=setup.bench.task_frame.pose,
        mounts=setup.mounts(),
        teleop=teleop,
        attended=setup.attended,
        scene=RosScene(process, clock) if setup.robot == "sim" else None,
        spectator=RosSpectator(process, teleop.console, cameras.values()),
    )
