"""Teach in real time while nodes are killed and the disk fills up. Example:

mkdir /tmp/disk && sudo mount -t tmpfs -o size=3g tmpfs /tmp/disk
cp -r runs/demo /tmp/disk/run  # Or it starts with the demonstrations.
python benchmarks/soak.py /tmp/disk
"""

import hashlib
import os
import random
import shutil
import signal
import sys
import time
from collections import Counter, defaultdict
from contextlib import suppress
from pathlib import Path

import numpy as np
import typer
from harness import RUNS, report, rohil
from watching import Graph, Listener

from rohil_policies.data.episode import Episode
from rohil_policies.data.run import RunFolder
from rohil_policies.data.tensors import read_arrays
from rohil_workcell.errors import InputError

MISHAPS = ("simulator", "teleop", "learner", "actor", "console", "launcher", "disk")
MINUTES_PER_ROUND = 15
CALM_SHARE = 1 / 3
"""Of the time, one launch runs undisturbed, since restarts would hide a leak."""
MAX_DISK_BYTES = 8 * 2**30
STOPS_WITHIN_S, FILLS_WITHIN_S = 60, 300
WRITING_S = 1.0
"""An actor killed this soon after an episode's last step may not have written it yet."""
MAX_GROWTH = 0.05
REPLAY_MB_PER_STEP = 0.005
"""The learner keeps each step's features, by design."""


class Soak:
    def __init__(self, disk: Path, logs: Path, seed: int) -> None:
        self.run, self._ballast, self._logs = RunFolder(disk / "run"), disk / "ballast", logs
        self.random, self.faults = random.Random(seed), list[str]()
        self.launches, self.killed_while_writing = 0, 0
        self.digests: dict[Path, bytes] = {}

    def launch(self) -> Graph:
        self.launches += 1
        return Graph(self._logs / f"{self.launches}.log", f"run:={self.run.path}", "realtime:=true", "steps:=1e6")

    def fault(self, what: str) -> None:
        self.faults.append(f"launch {self.launches}: {what}")
        print(self.faults[-1], file=sys.stderr, flush=True)

    def suffer(self, mishap: str, after_s: float) -> None:
        with self.launch() as graph:
            listener, killed_at = Listener(graph), None
            if graph.ends_within(after_s):
                self.fault("it ended by itself")
            elif mishap == "disk":
                self._fill_disk(graph)
            else:
                while mishap not in (victims := graph.nodes() | {"launcher": graph.launcher.pid}) and graph.running:
                    time.sleep(0.1)
                os.kill(victims[mishap], signal.SIGKILL)
                killed_at = time.monotonic() if mishap == "actor" else None
            self._check_end(graph, listener, killed_at)
        if mishap == "disk":
            with self.launch() as graph:  # Someone tries again before making room.
                listener = Listener(graph)
                self._fill_disk(graph)
                self._check_end(graph, listener)
            self._ballast.unlink()

    def stay_calm(self, seconds: float) -> dict[str, object]:
        """Each node's memory, from the second fifth of the time, when it has warmed up, to the last."""
        samples, steps, started = defaultdict(list), [], time.monotonic()
        with self.launch() as graph:
            listener = Listener(graph)
            while time.monotonic() - started < seconds and graph.running:
                time.sleep(2)
                steps.append(listener.newest.get("curves", {}).get("steps", 0))
                for name, pid in (graph.nodes() | {"launcher": graph.launcher.pid}).items():
                    with suppress(OSError):
                        pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
                        samples[name].append(pages * os.sysconf("SC_PAGE_SIZE") / 1e6)
            if not graph.running:
                self.fault("it ended by itself")
            graph.launcher.send_signal(signal.SIGINT)
            self._check_end(graph, listener)

        def early_and_late(values: list[float]) -> list[float]:
            return [round(float(np.median(fifth)), 1) for fifth in np.array_split(values, 5)[1::3]]

        memory, practised = (
            {name: early_and_late(mb) for name, mb in samples.items()},
            np.diff(early_and_late(steps))[0],
        )
        for name, (early, late) in memory.items():
            if late > early * (1 + MAX_GROWTH) + (name == "learner") * practised * REPLAY_MB_PER_STEP:
                self.fault(f"{name} grew from {early} to {late} MB")
        lasted = round((time.monotonic() - started) / 60, 1)
        return {"calm_minutes": lasted, "steps_between": practised, "early_and_late_mb": memory}

    def check_files(self) -> None:
        """Every episode is as it first was, and every file opens."""
        for path, digest in self.digests.items():
            if not path.exists() or _digest(path) != digest:
                self.fault(f"{path.name} was lost or changed")
        kinds = {"episodes": "episode", "checkpoints": "checkpoint", "cache": "episode"}
        for path in self.run.path.rglob("*.safetensors"):
            if path not in self.digests:
                try:
                    read_arrays(path, kinds.get(path.relative_to(self.run.path).parts[0], path.stem))
                except InputError as error:
                    self.fault(str(error))
        self.digests |= {path: _digest(path) for path in self.run.recorded() if path not in self.digests}

    def _fill_disk(self, graph: Graph) -> None:
        """Some room is left at first, so that the last straw is now one writer's and now another's."""
        deadline, spare = time.monotonic() + FILLS_WITHIN_S, self.random.choice([0, 1, 4, 12]) * 2**20
        with self._ballast.open("ab") as ballast:
            while graph.running and time.monotonic() < deadline:
                with suppress(OSError):
                    free = shutil.disk_usage(self._ballast).free
                    os.posix_fallocate(ballast.fileno(), self._ballast.stat().st_size, free - spare)
                time.sleep(0.05)
                spare = max(spare - 2**15, 0)
        if "No space left" not in graph.output:
            self.fault("it did not say that the disk is full")

    def _check_end(self, graph: Graph, listener: Listener, actor_killed_at: float | None = None) -> None:
        if not graph.ends_within(STOPS_WITHIN_S):
            self.fault(f"{', '.join(graph.nodes())} did not stop")
        if "Traceback" in graph.output:
            self.fault("a traceback")
        self.check_files()
        # The console hears of an episode at its last step, before the actor stores it.
        if told := listener.newest.get("curves"):
            tally = self.run.tally()
            if tally.steps < told["steps"] or tally.demonstrations < told["demonstrations"]:
                if actor_killed_at and actor_killed_at - listener.heard_at["curves"] < WRITING_S:
                    self.killed_while_writing += 1
                else:
                    self.fault("a finished episode was not stored")


def _digest(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


def main(disk: Path, minutes: float = 60, seed: int = 0) -> None:
    """DISK is the mount point of a small file system, which is filled to the last byte."""
    if not disk.is_mount() or shutil.disk_usage(disk).total > MAX_DISK_BYTES:
        sys.exit(f"{disk}: not the mount point of a file system of up to 8 GiB; mount a tmpfs there")
    (logs := RUNS / f"soak-{seed}").mkdir(parents=True, exist_ok=True)
    soak, started, rounds = (
        Soak(disk.absolute(), logs, seed),
        time.monotonic(),
        max(int(minutes / MINUTES_PER_ROUND), 1),
    )
    mishaps = [mishap for _ in range(rounds) for mishap in soak.random.sample(MISHAPS, len(MISHAPS))]
    for done, mishap in enumerate(mishaps):
        share_s = (started + 60 * minutes * (1 - CALM_SHARE) - time.monotonic()) / (len(mishaps) - done)
        soak.suffer(mishap, max(share_s, 10) * soak.random.uniform(0.05, 1.8))
        print(f"{(time.monotonic() - started) / 60:.1f} min: {mishap}, {len(soak.digests)} episodes", file=sys.stderr)
    calms, end = [], max(started + 60 * minutes, time.monotonic() + 60 * minutes * CALM_SHARE)
    while not calms or end - time.monotonic() > STOPS_WITHIN_S:  # Again, if it ends by itself.
        calms.append(soak.stay_calm(end - time.monotonic()))
    if leftovers := [path.name for path in soak.run.path.rglob("*.partial")]:
        soak.fault(f"left behind: {leftovers}")
    recent = [Episode.read(path, observations=False, record=False) for path in soak.run.recorded()[-20:]]
    report(
        "soak",
        minutes=round((time.monotonic() - started) / 60, 1),
        launches=soak.launches,
        mishaps=Counter(mishaps),
        checked=rohil("data", "check", soak.run.path),
        unaided_of_last_20=sum(episode.succeeded and not episode.operator.any() for episode in recent),
        killed_while_writing=soak.killed_while_writing,
        **max(calms, key=lambda calm: calm["calm_minutes"]),
        faults=soak.faults,
    )
    sys.exit(bool(soak.faults))


typer.run(main)
