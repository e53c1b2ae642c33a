"""All that generated code can do. A value has a row for each sample: one number, or a vector."""

import ast
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

Value = np.ndarray


class Function(NamedTuple):
    arguments: tuple[str, ...]
    call: Callable[..., Value]


def _over_vector(reduce: Callable[..., Value]) -> Function:
    return Function(("v",), lambda v: reduce(v, axis=-1, keepdims=True))


def _vector(*numbers: Value) -> Value:
    if any(number.shape[-1] != 1 for number in numbers):
        raise ValueError("vector takes three numbers")
    return np.concatenate(np.broadcast_arrays(*numbers), axis=-1)


_ELEMENTWISE = {"abs": np.abs, "sqrt": np.sqrt, "exp": np.exp, "log": np.log, "tanh": np.tanh, "sign": np.sign}
FUNCTIONS: dict[str, Function] = {
    **{name: Function(("x",), call) for name, call in (_ELEMENTWISE | {"sin": np.sin, "cos": np.cos}).items()},
    "min": Function(("a", "b"), np.minimum),
    "max": Function(("a", "b"), np.maximum),
    "clip": Function(("x", "low", "high"), np.clip),
    "where": Function(("condition", "a", "b"), np.where),
    "norm": _over_vector(np.linalg.norm),
    "sum": _over_vector(np.sum),
    "mean": _over_vector(np.mean),
    "dot": Function(("u", "v"), lambda u, v: (u * v).sum(axis=-1, keepdims=True)),
    "vector": Function(("x", "y", "z"), _vector),
}
CONSTANTS = {"pi": np.pi}
_WHERE = FUNCTIONS["where"].call
OPERATORS: dict[type[ast.AST], Callable[..., Value]] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.Pow: np.power,
    ast.Mod: np.mod,
    ast.USub: np.negative,
    ast.UAdd: np.positive,
    ast.Not: np.logical_not,
    ast.And: lambda a, b: _WHERE(a, b, a),
    ast.Or: lambda a, b: _WHERE(a, a, b),
    ast.Lt: np.less,
    ast.LtE: np.less_equal,
    ast.Gt: np.greater,
    ast.GtE: np.greater_equal,
    ast.Eq: np.equal,
    ast.NotEq: np.not_equal,
}
