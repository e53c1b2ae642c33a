"""The node that offers `rohil finetune` as an action."""

import json
import time
import traceback
from typing import Any

from filelock import FileLock, Timeout
from platformdirs import user_cache_path
from rclpy.action import ActionServer, CancelResponse, GoalResponse
from rclpy.task import Future
from rohil_msgs.action import Finetune

from rohil.hardening import Hardening, harden
from rohil.output import one_line_errors
from rohil.progress import console
from rohil_nodes.process import Process
from rohil_nodes.stopping import was_interrupted
from rohil_workcell.errors import RohilError
from rohil_workcell.files import validate

ACTION = "finetune"
FEEDBACK_EVERY_S, FAREWELL_WAIT_S, LISTEN_SPINS = 0.2, 0.03, 10
KEEP_RESULT_S = 900
LATEST = -1


class _CancelledError(Exception):
    pass


class FinetunerNode:
    """The work runs outside the executor and spins it as it reports, so Ctrl-C unwinds it as it does the command."""

    def __init__(self, process: Process) -> None:
        self._process, self._reported_at = process, 0.0
        self._goal: Any = None
        self._result: Any = None
        self._server = ActionServer(
            process.node,
            Finetune,
            ACTION,
            lambda _: Finetune.Result(),  # Each goal is executed with a callback of its own.
            goal_callback=lambda _: GoalResponse.ACCEPT if self._goal is None else GoalResponse.REJECT,
            handle_accepted_callback=self._accept,
            cancel_callback=lambda _: CancelResponse.ACCEPT,
            result_timeout=KEEP_RESULT_S,
        )

    def spin(self) -> None:
        try:
            while True:
                self._process.spin_until(lambda: self._goal is not None)
                self._work()
        finally:
            if self._goal is not None:
                self._end(self._goal.abort, error="the server was stopped")
                self._listen(FAREWELL_WAIT_S)

    def _accept(self, goal: Any) -> None:
        result: Any = Future()

        async def when_done(_goal: Any) -> Any:
            return await result

        self._goal, self._result = goal, result
        goal.execute(when_done)

    def _work(self) -> None:
        try:
            with one_line_errors("rohil"):
                report = harden(_asked(self._goal.request), self._report)
        except _CancelledError:
            self._end(self._goal.canceled)
        except SystemExit as refusal:
            self._end(self._goal.abort, error=str(refusal))
        except Exception as error:
            if was_interrupted():
                raise
            traceback.print_exc()
            self._end(self._goal.abort, error=f"rohil: {error!r}")
        else:
            self._end(self._goal.succeed, report=json.dumps(report))

    def _report(self, stage: str, done: int, total: int) -> None:
        if 0 < done < total and time.monotonic() - self._reported_at < FEEDBACK_EVERY_S:
            return
        self._goal.publish_feedback(Finetune.Feedback(stage=stage, done=done, total=total))
        self._listen(0)
        self._reported_at = time.monotonic()
        if self._goal.is_cancel_requested:
            raise _CancelledError

    def _listen(self, wait_s: float) -> None:
        """Not `spin_for`: with each new time-out, rclpy starts over at the waiting goal, and never gets past it."""
        for _ in range(LISTEN_SPINS):
            self._process.spin_once(wait_s)

    def _end(self, conclude: Any, **fields: str) -> None:
        self._goal = None
        conclude()
        self._result.set_result(Finetune.Result(**fields))
        console.print(" ".join(fields.values()) or "cancelled")


def _asked(goal: Any) -> Hardening:
    given = {name: getattr(goal, name) for name in goal.get_fields_and_field_types()}
    unset = {"checkpoint": LATEST, "updates": 0}
    return validate(Hardening, {name: value for name, value in given.items() if value != unset.get(name)}, "goal")


def main(process: Process) -> None:
    domain = process.node.context.get_domain_id()
    try:  # Two servers of one name would both take each goal.
        held = FileLock(user_cache_path("rohil", ensure_exists=True) / f"{ACTION}-{domain}.lock").acquire(timeout=0)
    except Timeout:
        raise RohilError(f"a server is running already on ROS domain {domain}; use it, or stop it first") from None
    with held:
        node = FinetunerNode(process)
        console.print(f"action: {process.node.get_namespace()}/{ACTION}")
        node.spin()
