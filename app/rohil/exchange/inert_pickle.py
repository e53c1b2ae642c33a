"""Plain data and NumPy arrays out of a pickle, without unpickling it.

`pickletools` splits the file into instructions, and only those that build data are followed. Nothing that the
file names is imported or called: the few names that NumPy writes select a function of this module.
"""

import mmap
import pickletools
import re
import reprlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO, cast

import numpy as np

from rohil_workcell.errors import InputError

MAX_BYTES = 4 * 2**30
MAX_INSTRUCTIONS = 20_000_000

_LITERALS = {
    *("BININT", "BININT1", "BININT2", "LONG1", "BINFLOAT", "NONE", "SHORT_BINUNICODE", "BINUNICODE"),
    *("SHORT_BINBYTES", "BINBYTES", "BINBYTES8", "BYTEARRAY8"),
}
_FRESH: dict[str, Callable[[], Any]] = {
    "EMPTY_DICT": dict,
    "EMPTY_LIST": list,
    "EMPTY_TUPLE": tuple,
    "NEWTRUE": lambda: True,
    "NEWFALSE": lambda: False,
}


@dataclass(eq=False)
class _Unfilled:
    """An array or a dtype. A pickle makes it empty, and fills it later with BUILD."""

    value: Any = None

    def fill(self, state: tuple[Any, ...]) -> None:
        if isinstance(self.value, np.dtype):
            self.value = self.value.newbyteorder(">" if state[1] == ">" else "<")
        else:
            _, shape, dtype, fortran, content = state
            self.value = _array(content, dtype, shape, "F" if fortran else "C")


def _dtype(code: str, *_: object) -> _Unfilled:
    if not re.fullmatch(r"b1|[iu][1248]|f[248]", code):
        raise ValueError(f"it holds an array of type {reprlib.repr(code)}, and only numbers are read")
    return _Unfilled(np.dtype(code))


def _array(content: bytes, dtype: _Unfilled, shape: Any = (), order: Any = "C", axes: Any = None) -> np.ndarray:
    if not isinstance(dtype.value, np.dtype):
        raise TypeError("an array has no type")
    array = np.frombuffer(content, dtype.value).reshape(shape, order="F" if order == "F" else "C")
    return array if axes is None else array.transpose(axes)


_STAND_INS: dict[str, Callable[..., Any]] = {
    "numpy.ndarray": lambda: None,
    "numpy.dtype": _dtype,
    "numpy.core.multiarray._reconstruct": lambda *_: _Unfilled(),
    "numpy.core.multiarray.scalar": lambda dtype, content: _array(content, dtype),
    "numpy.core.numeric._frombuffer": _array,
    "collections.OrderedDict": lambda: {},
    "_codecs.encode": lambda text, _: str.encode(text, "latin-1"),  # How protocol 2 writes bytes.
}


def _stand_in(module: str, name: str) -> Callable[..., Any]:
    full_name = ".".join((module, name))
    known = _STAND_INS.get(full_name.replace("numpy._core.", "numpy.core."))
    if known is None:
        raise ValueError(f"it asks to run {reprlib.repr(full_name)}, and only lists, dicts and arrays are read")
    return known


def _filled(item: Any) -> Any:
    return item.value if isinstance(item, _Unfilled) else item


class _Machine:
    def __init__(self) -> None:
        self.stack: list[Any] = []
        self._marks: list[int] = []
        self._memo: dict[int, Any] = {}

    def follow(self, instruction: str, argument: Any) -> None:
        stack = self.stack
        match instruction:
            case _ if instruction in _LITERALS:
                stack.append(argument)
            case _ if instruction in _FRESH:
                stack.append(_FRESH[instruction]())
            case "MEMOIZE":
                self._memo[len(self._memo)] = stack[-1]
            case "BINPUT" | "LONG_BINPUT":
                self._memo[argument] = stack[-1]
            case "BINGET" | "LONG_BINGET":
                stack.append(self._memo[argument])
            case "MARK":
                self._marks.append(len(stack))
            case "TUPLE" | "TUPLE1" | "TUPLE2" | "TUPLE3":
                stack.append(tuple(self._take(int(instruction[5:] or 0))))
            case "APPEND" | "APPENDS":
                items = self._take(int(instruction == "APPEND"))
                list.extend(stack[-1], map(_filled, items))
            case "SETITEM" | "SETITEMS":
                items = self._take(2 * (instruction == "SETITEM"))
                if not all(isinstance(key, str | int) for key in items[::2]):
                    raise ValueError("a dict's key is neither text nor a whole number")
                dict.update(stack[-1], zip(items[::2], map(_filled, items[1::2]), strict=True))
            case "GLOBAL":
                stack.append(_stand_in(*argument.split(" ")))
            case "STACK_GLOBAL":
                stack.append(_stand_in(*self._take(2)))
            case "REDUCE":  # The only callables that can be on the stack are the stand-ins.
                stand_in, arguments = self._take(2)
                stack.append(stand_in(*arguments))
            case "BUILD":
                state = stack.pop()
                _Unfilled.fill(stack[-1], state)
            case "PROTO" | "FRAME" | "STOP":
                pass
            case _:
                raise ValueError(f"it uses {instruction}, which plain data in protocols 2 to 5 does not need")

    def _take(self, count: int) -> list[Any]:
        """The top `count` items; with 0, all since the last mark."""
        start = len(self.stack) - count if count else self._marks.pop()
        items, self.stack[start:] = self.stack[start:], []
        return items


def read_pickle(path: Path) -> Any:
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path}: larger than the limit of {MAX_BYTES // 2**30} GB")
    machine = _Machine()
    try:
        # A map, unlike a file, allocates nothing for a length that the content only claims.
        with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
            for count, (instruction, argument, _) in enumerate(pickletools.genops(cast(BinaryIO, content))):
                if count == MAX_INSTRUCTIONS:
                    raise ValueError(f"it has more than the limit of {MAX_INSTRUCTIONS:,} instructions")
                machine.follow(instruction.name, argument)
        return _filled(machine.stack.pop())
    except (ValueError, TypeError, LookupError, AttributeError, OverflowError) as error:
        raise InputError(f"{path}: not a pickle of plain data: {str(error)[:200]}") from None
