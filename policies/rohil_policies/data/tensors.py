"""Named arrays as versioned safetensors: the one binary format of episodes, checkpoints and weights."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import load, save

from rohil_workcell.errors import InputError
from rohil_workcell.files import write_atomically

FORMAT_VERSION = 1

Arrays = dict[str, np.ndarray]


def pack(arrays: Mapping[str, np.ndarray], kind: str) -> bytes:
    contiguous = {name: np.require(array, requirements="C") for name, array in arrays.items()}
    return save(contiguous, metadata={"format": f"rohil.{kind}", "version": str(FORMAT_VERSION)})


def unpack(content: bytes) -> Arrays:
    return load(content)


def write_arrays(path: Path, arrays: Mapping[str, np.ndarray], kind: str) -> None:
    write_atomically(path, pack(arrays, kind))


def read_arrays(path: Path, kind: str, skip: tuple[str, ...] = ()) -> Arrays:
    """All arrays but those whose names start with one of `skip`, which are not read from the disk."""
    with _opened(path, kind) as file:
        return {name: file.get_tensor(name) for name in file.keys() if not name.startswith(skip)}  # noqa: SIM118


def read_rows(path: Path, kind: str, name: str, rows: slice = slice(None)) -> np.ndarray:
    """Part of one array, without reading the rest."""
    with _opened(path, kind) as file:
        return file.get_slice(name)[rows]


@contextmanager
def _opened(path: Path, kind: str) -> Iterator[Any]:
    try:
        with safe_open(path, "numpy") as file:
            header = file.metadata() or {}
            if header.get("format") != f"rohil.{kind}":
                raise InputError(f"{path}: not a rohil {kind} file")
            if header.get("version") != str(FORMAT_VERSION):
                raise InputError(f"{path}: format version {header.get('version')} needs a newer rohil")
            yield file
    except (SafetensorError, OSError) as error:
        raise InputError(f"{path}: unreadable {kind} file ({error})") from None


def nest(prefix: str, arrays: Mapping[str, np.ndarray]) -> Arrays:
    return {f"{prefix}/{name}": array for name, array in arrays.items()}


def unnest(prefix: str, arrays: Mapping[str, np.ndarray]) -> Arrays:
    start = f"{prefix}/"
    return {name.removeprefix(start): array for name, array in arrays.items() if name.startswith(start)}
