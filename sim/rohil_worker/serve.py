"""`python serve.py SOCKET` builds one object and answers calls of its methods, until the socket closes."""

import os
import signal
import socket
import sys
import traceback
from importlib import import_module
from types import ModuleType
from typing import Any


def main(descriptor: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for our caller, who still has to save.
    # The folder around this package holds the caller's libraries, which this interpreter must not see.
    sys.modules["rohil_worker"] = package = ModuleType("rohil_worker")
    package.__path__ = [sys.path.pop(0)]
    link = import_module("rohil_worker.link").Link(socket.socket(fileno=descriptor))
    served: Any = None
    try:
        while True:
            name, arguments = link.receive()
            try:
                if name == "import":
                    served, result = import_module(arguments["module"]), None
                elif name == "open":
                    served, result = served.Served(**arguments), None
                else:
                    result = getattr(served, name)(**arguments)
                link.send([None, result])
            except Exception as error:
                traceback.print_exc()
                link.send([f"{type(error).__name__}: {error}", None])
    except (EOFError, OSError):
        if hasattr(served, "close"):
            served.close()
    os._exit(0)  # Isaac Gym is known to crash while Python shuts down.


if __name__ == "__main__":
    main(int(sys.argv[1]))
