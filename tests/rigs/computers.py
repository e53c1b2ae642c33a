"""Two computers on one cable, as network namespaces. Nothing in them reaches any other network."""

import secrets
import subprocess
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import NamedTuple


class Computer(NamedTuple):
    pid: int
    address: str

    @property
    def enter(self):
        """What to put before a command."""
        return [
            "nsenter",
            f"--target={self.pid}",
            "--user",
            "--net",
            "--mount",
            "--preserve-credentials",
            f"--wd={Path.cwd()}",
        ]

    def run(self, line):
        return subprocess.run([*self.enter, *line.split()], check=True, capture_output=True, text=True).stdout

    def plug(self, connected):
        self.run(f"ip link set cable {'up' if connected else 'down'}")


@contextmanager
def two_computers():
    with ExitStack() as stack:

        def start(address, *words):
            pipe = subprocess.PIPE
            holder = stack.enter_context(
                subprocess.Popen([*words, "sh", "-c", "echo; read x"], stdin=pipe, stdout=pipe)
            )
            assert holder.stdout.readline(), "network namespaces are not allowed here"
            return Computer(holder.pid, address)

        robot = start("192.0.2.1", "unshare", "--user", "--map-root-user", "--net", "--mount")
        learner = start("192.0.2.2", *robot.enter, "unshare", "--net", "--mount")
        robot.run(f"ip link add cable type veth peer name cable netns {learner.pid}")
        for computer in (robot, learner):
            for line in ("ip link set lo up", f"ip address add {computer.address}/24 dev cable"):
                computer.run(line)
            computer.plug(True)
        if Path(
            "/etc/machine-id"
        ).exists():  # With the same id, Fast DDS would look for the other on its own interfaces.
            identity = stack.enter_context(NamedTemporaryFile("w"))
            print(secrets.token_hex(16), file=identity, flush=True)
            learner.run(f"mount --bind {identity.name} /etc/machine-id")
        yield robot, learner
