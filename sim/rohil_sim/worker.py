"""A module of `rohil_worker`, running under an interpreter that the user names."""

import os
import shutil
import socket
import subprocess
import sys
import weakref
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

import rohil_worker
from rohil_workcell.errors import DeviceError, InputError
from rohil_worker.link import Link

SCRIPT = Path(rohil_worker.__file__).with_name("serve.py")
OURS = ("PYTHONPATH", "PYTHONHOME")
EXIT_S = 5


class Worker:
    """It ends with this object, or with this process."""

    def __init__(self, python: str, module: str, remedy: str, descriptors: Sequence[int] = ()) -> None:
        """`remedy` says what the interpreter must have."""
        if not (program := shutil.which(os.path.expanduser(python))):  # noqa: PTH111 (a Path would lose `./`)
            raise InputError(f"python is {python}, but there is no such program; name {remedy}")
        self._python, self._log = python, TemporaryFile()  # noqa: SIM115 (`_end` closes it)
        foreign = not Path(program).absolute().is_relative_to(sys.prefix)
        environment = {name: value for name, value in os.environ.items() if not (foreign and name in OURS)}
        environment.pop("PYTHONSAFEPATH", None)
        # As if its environment were activated: Isaac Gym looks for ninja and libpython there.
        programs = Path(program).absolute().parent
        for name, folder in (("PATH", programs), ("LD_LIBRARY_PATH", programs.with_name("lib"))):
            if name == "PATH" or programs.with_name("conda-meta").is_dir():
                environment[name] = os.pathsep.join(filter(None, [str(folder), environment.get(name)]))
        ours, theirs = socket.socketpair()
        with theirs:
            self._process = subprocess.Popen(
                [program, SCRIPT, str(theirs.fileno())],
                env=environment,
                pass_fds=(theirs.fileno(), *descriptors),
                stdin=subprocess.DEVNULL,
                stdout=self._log,
                stderr=self._log,
            )
        self._link = Link(ours)
        self.close = weakref.finalize(self, _end, self._link, self._process, self._log)
        try:
            self.call("import", module=module)
        except DeviceError as error:
            self.close()
            raise DeviceError(f"{error}; name {remedy}") from None

    def call(self, method: str, /, **arguments: Any) -> Any:
        try:
            self._link.send([method, arguments])
            error, result = self._link.receive()
        except (EOFError, OSError):
            error = f"its worker ended ({self._last_words()})"
        if error:
            raise DeviceError(f"{self._python}: {error[:400]}")
        return result

    def _last_words(self) -> str:
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(EXIT_S)
        self._log.seek(max(self._log.seek(0, os.SEEK_END) - 1000, 0))
        last = self._log.read().decode(errors="replace").strip().rpartition("\n")[2][-200:]
        return f"status {self._process.returncode}{f': {last}' if last else ''}"


def _end(link: Link, process: subprocess.Popen[bytes], log: Any) -> None:
    link.close()
    with suppress(subprocess.TimeoutExpired):
        process.wait(EXIT_S)
    process.kill()
    log.close()
