"""An action that takes one goal at a time, for long work that reports its progress."""

import json
import time
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from filelock import FileLock, Timeout
from platformdirs import user_cache_path
from rclpy.action import ActionServer, CancelResponse, GoalResponse

from rohil.output import one_line_errors
from rohil.progress import console
from rohil_nodes.process import Process
from rohil_nodes.stopping import was_interrupted
from rohil_policies.work import Progress
from rohil_workcell.errors import RohilError

FEEDBACK_EVERY_S, FAREWELL_WAIT_S, LISTEN_SPINS = 0.2, 0.03, 10
KEEP_RESULT_S = 900
LATEST_CHECKPOINT = -1

Work = Callable[[Any, Progress], Mapping[str, Any]]
"""From a goal to its report. A report with an `error` aborts the goal."""


class _CancelledError(Exception):
    pass


def cause_of(error: Exception) -> str:
    """One line for a client, since no request may bring a server down."""
    if was_interrupted():
        raise error
    try:
        with one_line_errors("rohil"):
            raise error
    except SystemExit as refusal:
        return str(refusal)
    except Exception:
        traceback.print_exc()
        return f"rohil: {error!r}"


def given_fields(message: Any, **unset: object) -> dict[str, Any]:
    """Without those that hold what stands for "not given"."""
    fields = {name: getattr(message, name) for name in message.get_fields_and_field_types()}
    return {name: value for name, value in fields.items() if value != unset.get(name)}


@contextmanager
def sole_server(process: Process, name: str) -> Iterator[None]:
    """Two servers of one name would both take each request."""
    lock = f"{name.rpartition('/')[2]}-{(domain := process.node.context.get_domain_id())}.lock"
    try:
        held = FileLock(user_cache_path("rohil", ensure_exists=True) / lock).acquire(timeout=0)
    except Timeout:
        raise RohilError(f"a server is running already on ROS domain {domain}; use it, or stop it first") from None
    with held:
        yield


def serve_goals(process: Process, action: Any, name: str, work: Work) -> None:
    """Until the launch ends. `action` has `error` and `report` in its result, and `Progress`'s three as feedback."""
    with sole_server(process, name):
        server = _GoalServer(process, action, name, work)
        console.print(f"action: {name}")
        server.spin()


class _ResultWhenGiven(ActionServer):
    """A callback that waited for the result would keep the executor from all else, whenever its time-out changes."""

    def notify_execute(self, *_: Any) -> None:
        pass

    def give_result(self, goal: Any, result: Any) -> None:
        super().notify_execute(goal, lambda _: result)


class _GoalServer:
    """The work runs outside the executor and spins it as it reports, so Ctrl-C unwinds it as it does a command."""

    def __init__(self, process: Process, action: Any, name: str, work: Work) -> None:
        self._process, self._action, self._work = process, action, work
        self._goal: Any = None
        self._reported, self._reported_at = "", 0.0
        self._server = _ResultWhenGiven(
            process.node,
            action,
            name,
            lambda _: action.Result(),
            goal_callback=lambda _: GoalResponse.ACCEPT if self._goal is None else GoalResponse.REJECT,
            handle_accepted_callback=self._accept,
            cancel_callback=lambda _: CancelResponse.ACCEPT,
            result_timeout=KEEP_RESULT_S,
        )

    def spin(self) -> None:
        try:
            while True:
                self._process.spin_until(lambda: self._goal is not None)
                self._pursue()
        finally:
            if self._goal is not None:
                self._end(self._goal.abort, error="the server was stopped")
                self._listen(FAREWELL_WAIT_S)

    def _accept(self, goal: Any) -> None:
        self._goal, self._reported = goal, ""
        goal.execute()

    def _pursue(self) -> None:
        try:
            report = self._work(self._goal.request, self._report)
        except _CancelledError:
            self._end(self._goal.canceled)
        except Exception as error:
            self._end(self._goal.abort, error=cause_of(error))
        else:
            failure = report.get("error") or ""
            self._end(self._goal.abort if failure else self._goal.succeed, error=failure, report=json.dumps(report))

    def _report(self, stage: str, done: int, total: int) -> None:
        if stage != self._reported or done == total or time.monotonic() - self._reported_at > FEEDBACK_EVERY_S:
            self._goal.publish_feedback(self._action.Feedback(stage=stage, done=done, total=total))
            self._listen(0)
            self._reported, self._reported_at = stage, time.monotonic()
        if self._goal.is_cancel_requested:
            raise _CancelledError

    def _listen(self, wait_s: float) -> None:
        for _ in range(LISTEN_SPINS):
            self._process.spin_once(wait_s)

    def _end(self, conclude: Callable[[], None], error: str = "", report: str = "") -> None:
        goal, self._goal = self._goal, None
        conclude()
        self._server.give_result(goal, self._action.Result(error=error, report=report))
        console.print(report or error or "cancelled")
