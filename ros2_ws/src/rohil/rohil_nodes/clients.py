"""The device protocols over ROS, as the actor sees them."""

import secrets
import time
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
from rohil_workcell.devices import ArmCommand, ArmState, Clock, Cue, Frame, OperatorInput
from rohil_workcell.errors import DeviceError
from rohil_workcell.teleop import Presses

SILENCE_S = 0.25
"""A device that has said nothing for this long is gone."""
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
        return self.stamp if self._process.plan.stepped else time.time()

    def state(self) -> ArmState:
        state = convert.to_state(self._newest)
        silent = self.now() - state.stamp > SILENCE_S
        return replace(state, fault=state.fault or "the arm's node is silent") if silent else state

    def command(self, command: ArmCommand) -> None:
        self.sequence += 1
        self._commands.publish(convert.command_message(command, self.now(), self._commander, self.sequence))

    def enable(self) -> None:
        request = srv.EnableArm.Request(commander=self._commander)
        # One press is one try. A repeat could arm the robot long after the operator has walked up to it.
        response = self._enable.once(request, ENABLE_S) if self._process.plan.attended else self._enable(request)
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


class RosTeleop:
    def __init__(self, process: Process, clock: Clock) -> None:
        self._process, self._clock = process, clock
        self._presses, self._heard_at = Presses(), -float("inf")
        self._cues = topics.CUE.publisher(process.node)
        topics.JOY.subscribe(process.node, self._receive)

    def read(self, cue: Cue) -> OperatorInput:
        now = self._clock.now()
        self._cues.publish(msg.Cue(header=convert.header(now), role=cue.role.value, text=cue.text))
        if self._process.plan.stepped:
            self._process.spin_until(lambda: self._heard_at > now - 1e-6)
        operator = self._presses.take()
        return operator if now - self._heard_at <= SILENCE_S else OperatorInput(connected=False)

    def _receive(self, message: Any) -> None:
        self._heard_at = convert.stamp_of(message)
        self._presses.add(convert.to_operator_input(message), late=self._clock.now() - self._heard_at > SILENCE_S)


class RosScene:
    def __init__(self, process: Process, clock: Clock) -> None:
        self._process, self._clock = process, clock
        self._sight, self._reset = topics.Latest(process.node, topics.SIGHT), Caller(process, topics.RESET_SCENE)

    def restart(self, seed: int) -> None:
        self._reset(srv.ResetScene.Request(seed=seed, restart=True))

    def shuffle(self, seed: int) -> None:
        self._reset(srv.ResetScene.Request(seed=seed))

    def succeeded(self) -> bool:
        oldest = self._clock.now() - (1e-6 if self._process.plan.stepped else SILENCE_S)
        self._process.spin_until(lambda: convert.stamp_of(self._sight.message) > oldest)
        return self._sight.message.succeeded


def ros_workcell(process: Process) -> Workcell:
    plan, arm = process.plan, RosArm(process)
    clock: Clock = SteppedClock(process, arm) if plan.stepped else WallClock(plan.task.period_s, process.spin_for)
    return Workcell(
        arm=arm,
        cameras={
            name: TriggeredCamera(process, name) if plan.stepped else RosCamera(process, f"cameras/{name}/view")
            for name in plan.task.cameras
        },
        clock=clock,
        task_frame=plan.bench.task_frame.pose,
        mounts=plan.mounts(),
        teleop=None if plan.teleop == "none" else RosTeleop(process, clock),
        attended=plan.attended,
        scene=RosScene(process, clock) if plan.robot == "sim" else None,
    )
