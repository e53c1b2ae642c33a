"""Where a command runs: on this computer, or on whichever node of a Ray cluster has a core free."""

import json
import logging
import os
import socket
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from rohil_workcell.errors import DeviceError, InputError

ATTEMPTS, CONNECT_S = 3, 5


class Outcome(NamedTuple):
    result: dict[str, Any] | None
    failure: str = ""


def run_command(words: list[str], folder: str, log: str, gpu: bool) -> Outcome:
    """One that is killed is given again, and resumes. It dies with its worker, which frees its run folder.

    Ctrl-C does not reach it, since an evaluation would answer with the trials so far, as if it had finished.
    """
    if not Path(log).parent.is_dir():
        return Outcome(
            None, f"{socket.gethostname()} has no {Path(log).parent}; put --out on a disk that all nodes share"
        )
    hidden = [] if gpu else ["env", "CUDA_VISIBLE_DEVICES="]
    command = ["setpriv", "--pdeathsig", "KILL", *hidden, sys.executable, "-P", "-m", "rohil", *words, "--json"]
    for _ in range(ATTEMPTS):
        with Path(log).open("ab") as errors:
            done = subprocess.run(
                command, cwd=folder, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=errors, process_group=0
            )
        if done.returncode >= 0:
            break
    if not done.returncode:
        return Outcome(json.loads(done.stdout.splitlines()[-1]))
    last = Path(log).read_text(errors="replace").strip().rpartition("\n")[2]
    return Outcome(
        None, last[-300:] if done.returncode > 0 else f"killed {ATTEMPTS} times by signal {-done.returncode}"
    )


Execute = Callable[[list[str], str, str], Outcome]


@contextmanager
def local(workers: int | None, gpus: float) -> Iterator[tuple[Execute, int]]:
    """Yields how to run a command, and how many may run at once. Each takes the share `gpus` of the first GPU."""
    if gpus:
        from rohil_policies.compute import choose_device

        choose_device("cuda")
    cores = len(os.sched_getaffinity(0))
    yield partial(run_command, gpu=bool(gpus)), workers or (min(cores, int(1 / gpus)) if gpus else cores)


@contextmanager
def cluster(address: str, workers: int | None, gpus: float) -> Iterator[tuple[Execute, int]]:
    _check_reachable(address)
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    try:
        import ray
    except ModuleNotFoundError:
        raise InputError("ray is not installed; install rohil with its `ray` extra") from None
    try:
        ray.init(address, log_to_driver=False, logging_level=logging.ERROR)
    except (ConnectionError, RuntimeError, ValueError, ray.exceptions.RayError) as error:
        raise DeviceError(
            f"{address}: cannot join that Ray cluster ({str(error)[:200]}); run `ray start --address` here first"
        ) from None
    task = ray.remote(num_cpus=1, num_gpus=gpus, max_retries=ATTEMPTS)(run_command)

    def execute(*arguments: Any) -> Outcome:
        try:
            return ray.get(task.remote(*arguments, bool(gpus)))
        except ray.exceptions.RayError as error:
            return Outcome(None, str(error).strip().rpartition("\n")[2][-300:])

    try:
        if gpus and not ray.cluster_resources().get("GPU"):
            raise DeviceError(f"{address}: that cluster has no GPU; drop --gpus")
        yield execute, workers or max(int(ray.cluster_resources().get("CPU", 0)), 1)
    finally:
        ray.shutdown()


def _check_reachable(address: str) -> None:
    """Ray itself would try for minutes."""
    try:
        parts = urlsplit(f"//{address}")
        if not (parts.hostname and parts.port) or parts.path:
            raise ValueError
        socket.create_connection((parts.hostname, parts.port), CONNECT_S).close()
    except ValueError:
        raise InputError(f"--ray is {address[:100]!r}; it should be the head's HOST:PORT") from None
    except OSError as error:
        raise DeviceError(
            f"{address}: no Ray cluster answers ({error.strerror or error}); start one with `ray start --head`"
        ) from None
