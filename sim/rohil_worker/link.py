"""Messages over a socket: a line of JSON, then the bytes of each array in it. Nothing is pickled."""

from __future__ import annotations

import json
import mmap
import os
import select
import socket
import time
from typing import Any

import numpy as np

EAGER_S = 0.001
"""So long we look for a message before sleeping. Waking a core takes longer than a step of the physics."""


class Link:
    def __init__(self, connection: socket.socket) -> None:
        self._socket, self._reader = connection, connection.makefile("rb")
        self._arrays: list[bytes] = []
        self._poll = select.poll()
        self._poll.register(connection, select.POLLIN)
        self._encode = json.JSONEncoder(default=self._describe).encode
        self._decode = json.JSONDecoder(object_hook=self._read_array).decode

    def send(self, message: Any) -> None:
        self._arrays = []
        line = self._encode(message).encode() + b"\n"
        self._socket.sendall(b"".join([line, *self._arrays]))

    def receive(self) -> Any:
        """The two ends take turns, so nothing is left in the buffer between messages."""
        deadline = time.perf_counter() + EAGER_S
        while not self._poll.poll(0) and time.perf_counter() < deadline:
            os.sched_yield()
        if not (line := self._reader.readline()).endswith(b"\n"):
            raise EOFError
        return self._decode(line.decode())

    def close(self) -> None:
        self._reader.close()
        self._socket.close()

    def _describe(self, value: Any) -> Any:
        if isinstance(value, np.generic):
            return value.item()
        if not isinstance(value, np.ndarray) or value.dtype.kind not in "biuf":
            raise TypeError(f"{type(value).__name__} is neither JSON nor an array of numbers")
        self._arrays.append(value.tobytes())
        return {"__array__": [value.dtype.str, value.shape]}

    def _read_array(self, entry: dict) -> Any:
        if "__array__" not in entry:
            return entry
        dtype, shape = entry["__array__"]
        content = bytearray(np.dtype(dtype).itemsize * int(np.prod(shape)))
        if self._reader.readinto(content) != len(content):
            raise EOFError
        return np.frombuffer(content, dtype).reshape(shape)


def shared_rows(descriptor: int, fields: list, count: int) -> np.ndarray:
    """Records in memory that both processes see, so that a step sends no array at all."""
    return np.ndarray(count, row_type(fields), mmap.mmap(descriptor, 0))


def row_type(fields: list) -> np.dtype:
    return np.dtype([(name, kind, tuple(shape)) for name, kind, shape in fields], align=True)
