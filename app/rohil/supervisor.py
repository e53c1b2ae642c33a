"""Running a graph without `ros2 launch`."""

import os
import signal
import subprocess
import time
from contextlib import suppress

from rohil.graph import Graph
from rohil.output import INTERRUPTED
from rohil_workcell.errors import RohilError

SAVE_TIMEOUT_S = 30


def supervise(graph: Graph) -> int:
    """Start every node, and stop them all when one ends or on Ctrl-C. Returns the exit status."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    processes: dict[str, subprocess.Popen[bytes]] = {}
    environment = os.environ | graph.environment | {"ROHIL_LAUNCHER": str(os.getpid())}
    try:
        for name, command in graph.commands.items():
            processes[name] = subprocess.Popen(command, env=environment)
        while not (ended := [name for name, process in processes.items() if process.poll() is not None]):
            time.sleep(0.02)
    except KeyboardInterrupt:
        return INTERRUPTED
    finally:
        _stop(list(processes.values()))
    name, status = ended[0], processes[ended[0]].returncode
    if (name, status) == ("actor", 0):
        return 0
    cause = "was told to stop" if status == INTERRUPTED else "failed, for the reason above"
    cause = f"was killed by {signal.Signals(-status).name}" if status < 0 else cause
    others = "; the other nodes were stopped, and finished episodes are kept" if len(processes) > 1 else ""
    raise RohilError(f"node {name} {cause}{others}")


def _stop(processes: list[subprocess.Popen[bytes]]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # An impatient second Ctrl-C must not cut the save short.
    for process in processes:
        process.send_signal(signal.SIGINT)
    deadline = time.monotonic() + SAVE_TIMEOUT_S
    for process in processes:
        with suppress(subprocess.TimeoutExpired):
            process.wait(max(deadline - time.monotonic(), 0))
        process.kill()
