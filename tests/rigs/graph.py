"""A launched graph, and a screen with a keyboard for its window."""

import json
import os
import re
import signal
import subprocess
import sys
import threading
import time
from collections import defaultdict
from contextlib import contextmanager, suppress
from pathlib import Path

from rigs.cli import ROHIL
from rohil.ros_setup import ros_environment
from rohil_policies.data.episode import Episode
from rohil_policies.data.run import RunFolder

DOMAIN = str(1 + os.getpid() % 100)


def wait_for(condition, seconds=90, explain=str):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, explain()
        time.sleep(0.01)
    return value


def episodes_of(run):
    """Reading them all shows that each is whole."""
    return [Episode.read(path) for path in RunFolder(run).episodes()]


class Launch:
    def __init__(self, run, *words, environment=None, launcher=(*ROHIL, "hil"), names_run=True):
        self.run, self._log = run, run.with_suffix(".log")
        self._environment = os.environ | {"ROS_DOMAIN_ID": DOMAIN} | (environment or {})
        self.heard, self._probe = defaultdict(list), None
        with self._log.open("w") as log:
            command = [*launcher, *[f"run:={run}"] * names_run, *words]
            # Not a new session: Linux shares the CPU among sessions first, which would undo the tests' priorities.
            self.process = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, env=self._environment, process_group=0
            )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
        if self._probe:
            self._probe.kill()
            self._probe.wait()

    @property
    def output(self):
        return self._log.read_text()

    def wait_for(self, condition, seconds=90):
        def met_while_running():
            ended = self.process.poll() is not None and not self.nodes()
            value = condition()
            assert value or not ended, self.output
            return value

        return wait_for(
            met_while_running,
            seconds,
            lambda: f"{self.output}\n{[heard[-1] for heard in self.heard.values() if heard]}",
        )

    def listen(self):
        namespace = self.wait_for(lambda: re.search(r"/rohil/(sim|real)_\w+", self.output))[0]
        environment = self._environment | ros_environment(self._environment)
        command, pipe = [sys.executable, "-P", Path(__file__).with_name("probe.py"), namespace], subprocess.PIPE
        self._probe = subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True, env=environment)

        def collect():
            for topic, fields in map(json.loads, self._probe.stdout):
                self.heard[topic].append(fields)

        threading.Thread(target=collect, daemon=True).start()
        return self

    def newest(self, topic, field):
        return self.heard[topic][-1][field] if self.heard[topic] else None

    def send_target(self, position):
        print(json.dumps(position), file=self._probe.stdin, flush=True)

    def nodes(self):
        """Process ids by node name."""
        found = {}
        for process in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                name = re.search(r"__node:=(\w+)", (process / "cmdline").read_text())
                if name and os.getpgid(int(process.name)) == self.process.pid:
                    found[name[1]] = int(process.name)
        return found

    def press_ctrl_c(self):
        os.killpg(self.process.pid, signal.SIGINT)

    def finish(self):
        """The exit status, once every node has gone."""
        self.wait_for(lambda: self.process.poll() is not None and not self.nodes(), 240)
        return self.process.returncode


class Screen:
    def __init__(self, number):
        self.environment = {"DISPLAY": f":{number}"}

    def keys(self, *words):
        subprocess.run(["xdotool", "mousemove", "450", "260", *words], env=os.environ | self.environment, check=True)

    def look_away(self):
        """Give the focus to no window."""
        self.keys("windowfocus", "0")


@contextmanager
def screen():
    command = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-noreset", "-screen", "0", "900x530x24"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            yield Screen(server.stdout.readline().strip())
        finally:
            server.terminate()
