"""What an open console costs the actor and the learner, and how late a frame reaches the page.

Example: python benchmarks/console.py
"""

import os
import shutil
import signal
import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import typer
from harness import percentiles_ms, report
from playwright.sync_api import Page, sync_playwright
from tensorboard.backend.event_processing.event_file_loader import RawEventFileLoader
from tensorboard.compat.proto.event_pb2 import Event
from watching import Graph, Listener

from rohil.runs import Run, RunSettings
from rohil_policies.data.episode import Episode
from rohil_policies.hil.recipes import RECIPES, Training
from rohil_workcell.bench import load_bench
from rohil_workcell.task import load_task

CONDITIONS = ("closed", "chromium", "elsewhere")
"""The last takes all that a page does and draws nothing, as a browser on another computer would look from here."""
SETTLE_S = 1.5
OFFLINE = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
TIME_FRAMES = """
window.latencies = [];
addEventListener("drawn", ({ detail }) => requestAnimationFrame(() => latencies.push(Date.now() / 1000 - detail)));
"""

Span = tuple[float, float]


def busy_run(path: Path) -> Run:
    """Its learner never catches up, so its rate is what the CPU allows."""
    recipe = RECIPES["default"].model_copy(update={"pretraining_updates": 20, "updates_per_step": 100})
    settings = RunSettings(robot="sim", recipe="default", training=Training(seed=0, recipe=recipe))
    run = Run(path, settings, load_task("usb_insertion").model_copy(update={"demonstrations": 2}), load_bench(None))
    run.create()
    return run


@contextmanager
def under(condition: str, graph: Graph, page: Page, latencies: list[float]) -> Iterator[None]:
    listener = Listener(graph) if condition == "elsewhere" else None
    if condition == "chromium":
        page.goto(graph.address())
    time.sleep(SETTLE_S)
    page.evaluate("window.latencies = []")
    yield
    latencies += page.evaluate("window.latencies")
    page.goto("about:blank")
    if listener:
        listener.listening = False


def cpu_seconds(graph: Graph) -> dict[str, float]:
    """Of each node, of the browser that this script started, and of the whole computer."""
    names, parents, ticks = {pid: name for name, pid in graph.nodes().items()}, {}, {}
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            fields, pid = (process / "stat").read_text().rpartition(")")[2].split(), int(process.name)
            parents[pid], ticks[pid] = int(fields[1]), int(fields[11]) + int(fields[12])
    used = defaultdict(float)
    for pid, count in ticks.items():
        ancestor = pid
        while ancestor not in (0, os.getpid(), graph.launcher.pid):
            ancestor = parents.get(ancestor, 0)
        if pid in names or (ancestor == os.getpid() != pid):
            used[names.get(pid, "browser")] += count
    user, nice, system = map(int, Path("/proc/stat").read_text().split()[1:4])
    used["others"] = user + nice + system - sum(used.values())
    return {name: count / os.sysconf("SC_CLK_TCK") for name, count in used.items()}


def periods(run: Run, spans: list[Span]) -> np.ndarray:
    """An episode's file is written as it ends, which dates its steps."""
    within = []
    for path in run.folder.episodes():
        clock = Episode.read(path, observations=False).record["clock"]
        times = path.stat().st_mtime - clock[-1] + clock[1:]
        within += [np.diff(clock)[(start < times) & (times < end)] for start, end in spans]
    return np.concatenate(within)


def update_rates(run: Run, spans: list[Span]) -> np.ndarray:
    (file,) = run.folder.tensorboard.glob("*.learner")
    events = [Event.FromString(raw) for raw in RawEventFileLoader(str(file)).Load()]
    done = np.interp(spans, [event.wall_time for event in events], [event.step for event in events])
    return (np.diff(done) / np.diff(spans)).ravel()


def main(rounds: int = 6, seconds: float = 8) -> None:
    spans, latencies, cpu = defaultdict(list), list[float](), {name: defaultdict(float) for name in CONDITIONS}
    with TemporaryDirectory() as folder, sync_playwright() as playwright:
        run = busy_run(Path(folder, "run"))
        page = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=OFFLINE).new_page()
        page.add_init_script(TIME_FRAMES)
        with Graph(Path(folder, "log"), f"run:={run.path}", "realtime:=true", "steps:=1e6") as graph:
            while len(run.folder.episodes()) <= run.task.demonstrations:
                if graph.ends_within(0.5):
                    sys.exit(graph.output)
            for condition in np.ravel([np.roll(CONDITIONS, turn) for turn in range(rounds)]):
                with under(condition, graph, page, latencies):
                    before, start = cpu_seconds(graph), time.time()
                    time.sleep(seconds)
                    spans[condition].append((start, time.time()))
                    for name, used in cpu_seconds(graph).items():
                        cpu[condition][name] += (used - before[name]) / seconds / rounds
            time.sleep(3)  # For the learner's next mark.
            graph.launcher.send_signal(signal.SIGINT)
            graph.ends_within(60)
        for condition in CONDITIONS:
            own, rates = periods(run, spans[condition]), update_rates(run, spans[condition])
            report(
                f"console {condition}",
                periods={"count": len(own), "mean_ms": round(own.mean() * 1000, 2), **percentiles_ms(own)},
                updates_per_s={"mean": rates.mean().round(1), "each": rates.round(1).tolist()},
                cores={name: round(share, 3) for name, share in sorted(cpu[condition].items())},
            )
    report("frame to page", frames=len(latencies), **percentiles_ms(latencies))


typer.run(main)
