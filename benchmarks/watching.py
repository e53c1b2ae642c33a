"""A launched graph, as the benchmarks of the console see it."""

import asyncio
import json
import os
import re
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

import aiohttp


class Graph:
    def __init__(self, log: Path, *words: str) -> None:
        self._log = log
        with log.open("w") as file:
            command = [sys.executable, "-m", "rohil", "hil", *words]
            self.launcher = subprocess.Popen(command, stdout=file, stderr=file, process_group=0)

    def __enter__(self) -> "Graph":
        return self

    def __exit__(self, *_: object) -> None:
        with suppress(ProcessLookupError):
            os.killpg(self.launcher.pid, signal.SIGKILL)
        self.launcher.wait()

    @property
    def output(self) -> str:
        return self._log.read_text()

    @property
    def running(self) -> bool:
        return self.launcher.poll() is None or bool(self.nodes())

    def nodes(self) -> dict[str, int]:
        """Process ids by name."""
        found = {}
        for process in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                ours = os.getpgid(int(process.name)) == self.launcher.pid
                if ours and (name := re.search(r"__node:=(\w+)", (process / "cmdline").read_text())):
                    found[name[1]] = int(process.name)
        return found

    def address(self) -> str | None:
        """The console's, unless the graph ends first."""
        while not (printed := re.search(r"console: (http\S+)\n", self.output)) and self.running:
            time.sleep(0.2)
        return printed and printed[1]

    def ends_within(self, seconds: float) -> bool:
        deadline = time.monotonic() + seconds
        while self.running and time.monotonic() < deadline:
            time.sleep(0.2)
        return not self.running


class Listener:
    """Takes all that a page would, and draws nothing."""

    def __init__(self, graph: Graph) -> None:
        self.newest: dict[str, dict] = {}
        self.heard_at: dict[str, float] = {}
        self.listening = True
        threading.Thread(target=lambda: asyncio.run(self._listen(graph.address())), daemon=True).start()

    async def _listen(self, address: str | None) -> None:
        if not address:
            return
        with suppress(aiohttp.ClientError, ConnectionError):
            async with aiohttp.ClientSession() as session, session.ws_connect(f"{address}api/live") as link:
                while self.listening and not link.closed:
                    if (message := await link.receive()).type == aiohttp.WSMsgType.TEXT:
                        news = json.loads(message.data)
                        self.newest |= news
                        self.heard_at |= dict.fromkeys(news, time.monotonic())
                        if "now" in news:
                            await link.send_json({"seen": news["now"]})
