"""Untrusted code, checked against a small grammar and turned into a list of array operations. Python never runs it."""

import ast
import reprlib
import warnings
from collections.abc import Callable, Collection, Mapping
from functools import reduce
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from rohil_policies.language.operations import CONSTANTS, FUNCTIONS, OPERATORS, Function, Value
from rohil_workcell.errors import InputError
from rohil_workcell.files import unknown

MAX_CHARACTERS, MAX_OPERATIONS, MAX_DEPTH, MAX_RESULTS = 20_000, 3000, 100, 32
MAX_VISITS = 10 * MAX_OPERATIONS
Slot = int
"""Where a value is kept while the program runs."""
Scope = dict[str, Slot]
_INSTEAD: dict[type[ast.AST], str] = {
    ast.Import: "there are no imports",
    ast.ImportFrom: "there are no imports",
    ast.Attribute: "there are no attributes; write exp(x), not np.exp(x), and v[2], not v.z",
    ast.For: "there are no loops",
    ast.While: "there are no loops",
    ast.If: "there is no if statement; write where(condition, a, b)",
}


class RefusedError(InputError):
    """Its message names the line, and is fit to go back to whoever wrote it."""

    def __init__(self, line: int, why: str) -> None:
        super().__init__(line, why)

    def __str__(self) -> str:
        return "line {}: {}".format(*self.args)


class _Operation(NamedTuple):
    call: Callable[..., Value]
    operands: tuple[Slot, ...]
    result: Slot
    line: int


class Program:
    """`entry` is a function that returns a dict of named numbers. It sees `inputs`, and may call `functions`.

    Calls of the code's own functions are written out, so the count of operations bounds the time that it takes.
    """

    def __init__(
        self, source: str, entry: str, inputs: Collection[str], functions: Mapping[str, Function] | None = None
    ) -> None:
        self._entry, self._functions = entry, FUNCTIONS | dict(functions or {})
        self._slots: list[Value | None] = []
        self._operations: list[_Operation] = []
        self._defined: dict[str, tuple[ast.FunctionDef, Scope]] = {}
        self._called: set[str] = set()
        self._depth = self._visits = 0
        self._inputs = {name: self._slot() for name in inputs}
        scope = {name: self._number(value) for name, value in CONSTANTS.items()} | self._inputs
        for statement in _parse(source).body:
            if isinstance(statement, ast.FunctionDef):
                self._define(statement, scope)
            else:
                self._state(statement, scope)
        self._results = self._enter()
        for name, (definition, _) in self._defined.items():
            if name not in self._called:  # So its body was never checked.
                raise RefusedError(definition.lineno, f"nothing calls {name[:40]}; remove it")

    def __call__(self, inputs: Mapping[str, Value]) -> dict[str, Value]:
        """Each input has a row for each sample, and each result one finite number."""
        slots = list(self._slots)
        for name, slot in self._inputs.items():
            slots[slot] = np.asarray(inputs[name], float).reshape(len(inputs[name]), -1)
        samples = max(len(inputs[name]) for name in self._inputs)
        with np.errstate(all="ignore"):
            for call, operands, result, line in self._operations:
                try:
                    slots[result] = call(*[slots[slot] for slot in operands]).astype(float, copy=False)
                except (ValueError, IndexError) as error:
                    raise RefusedError(line, f"the sizes do not fit: {error}") from None
        return {name: _checked(name, slots[slot], samples, line) for name, (slot, line) in self._results.items()}

    def _enter(self) -> dict[str, tuple[Slot, int]]:
        if self._entry not in self._defined:
            raise RefusedError(1, f"there is no function named {self._entry}")
        definition = self._defined[self._entry][0]
        for name in (names := [argument.arg for argument in definition.args.args]):
            if name not in self._inputs:
                raise RefusedError(definition.lineno, unknown("argument", name, self._inputs))
        returned, scope = self._open(self._entry, [self._inputs[name] for name in names], definition.lineno)
        if not isinstance(returned, ast.Dict):
            return {self._entry: (self._value(returned, scope), returned.lineno)}
        results = {}
        for key, value in zip(returned.keys, returned.values, strict=True):
            name = key.value if isinstance(key, ast.Constant) and isinstance(key.value, str) else ""
            if not (name.isprintable() and 0 < len(name) <= 40) or name in results:
                raise RefusedError(value.lineno, "each key must be another text of up to 40 characters")
            results[name] = self._value(value, scope), value.lineno
        if not 0 < len(results) <= MAX_RESULTS:
            raise RefusedError(returned.lineno, f"return from 1 to {MAX_RESULTS} values")
        return results

    def _define(self, definition: ast.FunctionDef, scope: Scope) -> None:
        given = definition.args
        if given.defaults or given.vararg or given.kwarg or given.kwonlyargs or given.posonlyargs:
            raise RefusedError(definition.lineno, "a function takes plain arguments, with no defaults")
        if definition.decorator_list or definition.name in self._functions or definition.name in self._defined:
            raise RefusedError(definition.lineno, f"{definition.name[:40]} is decorated, or its name is taken")
        hints = [hint for hint in (definition.returns, *(each.annotation for each in given.args)) if hint]
        for node in (node for hint in hints for node in ast.walk(hint)):
            if isinstance(node, ast.expr) and not isinstance(node, ast.Name | ast.Subscript | ast.Tuple):
                raise _not_allowed(node)
        self._defined[definition.name] = definition, scope

    def _open(self, name: str, arguments: list[Slot], line: int) -> tuple[ast.expr, Scope]:
        """Write out a function's body, up to what it returns."""
        definition, outer = self._defined[name]
        self._called.add(name)
        names = [argument.arg for argument in definition.args.args]
        _check_count(name, names, arguments, line)
        scope = outer | dict(zip(names, arguments, strict=True))
        *statements, last = definition.body
        for statement in statements:
            self._state(statement, scope)
        if not (isinstance(last, ast.Return) and last.value):
            raise RefusedError(last.lineno, f"{name[:40]} must end by returning a value")
        return last.value, scope

    def _state(self, statement: ast.stmt, scope: Scope) -> None:
        self._visit(statement)
        match statement:
            case ast.Assign(targets=[ast.Name(id=name)], value=value):
                scope[name] = self._value(value, scope)
            case ast.AugAssign(target=ast.Name(id=name) as target, op=operator, value=value):
                scope[name] = self._operate(operator, statement, self._value(target, scope), self._value(value, scope))
            case ast.Expr(value=ast.Constant(value=str())):
                pass
            case _:
                raise _not_allowed(statement)

    def _value(self, node: ast.expr, scope: Scope) -> Slot:
        self._visit(node)
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise RefusedError(node.lineno, f"it nests more than {MAX_DEPTH} deep, or a function calls itself")
        slot = self._expression(node, lambda inner: self._value(inner, scope), scope)
        self._depth -= 1
        return slot

    def _expression(self, node: ast.expr, value: Callable[[ast.expr], Slot], scope: Scope) -> Slot:
        match node:
            case ast.Constant(value=int() | float() as number) if abs(number) < 1e100:
                return self._number(number)
            case ast.Name(id=name) if name in scope:
                return scope[name]
            case ast.Name(id=name):
                raise RefusedError(node.lineno, unknown("name", name, self._inputs))
            case ast.UnaryOp(op=operator, operand=operand):
                return self._operate(operator, node, value(operand))
            case ast.BinOp(left=left, op=operator, right=right):
                return self._operate(operator, node, value(left), value(right))
            case ast.BoolOp(op=operator, values=operands):
                return reduce(lambda a, b: self._operate(operator, node, a, b), map(value, operands))
            case ast.Compare(left=left, ops=operators, comparators=others):
                pairs = zip(operators, pairwise(map(value, [left, *others])), strict=True)
                tests = [self._operate(operator, node, *pair) for operator, pair in pairs]
                return reduce(lambda a, b: self._operate(ast.And(), node, a, b), tests)
            case ast.IfExp(test=test, body=body, orelse=otherwise):
                return self._add(np.where, node, value(test), value(body), value(otherwise))
            case ast.Subscript(value=vector, slice=ast.Constant(value=int(index))):
                return self._add(lambda v: v[:, [int(index)]], node, value(vector))
            case ast.Call(func=ast.Name(id=name), args=arguments, keywords=[]):
                return self._call(name, [value(argument) for argument in arguments], node)
        raise _not_allowed(node.func if isinstance(node, ast.Call) and not node.keywords else node)

    def _call(self, name: str, arguments: list[Slot], node: ast.expr) -> Slot:
        if name in self._defined:
            return self._value(*self._open(name, arguments, node.lineno))
        if name not in self._functions:
            raise RefusedError(node.lineno, unknown("function", name, self._functions))
        _check_count(name, self._functions[name].arguments, arguments, node.lineno)
        return self._add(self._functions[name].call, node, *arguments)

    def _operate(self, operator: ast.AST, node: ast.expr | ast.stmt, *operands: Slot) -> Slot:
        if type(operator) not in OPERATORS:
            raise RefusedError(node.lineno, "the operators are + - * / ** %, comparisons, and, or, not")
        return self._add(OPERATORS[type(operator)], node, *operands)

    def _add(self, call: Callable[..., Value], node: ast.expr | ast.stmt, *operands: Slot) -> Slot:
        if len(self._operations) >= MAX_OPERATIONS:
            raise RefusedError(node.lineno, f"it takes more than {MAX_OPERATIONS} operations")
        self._operations.append(_Operation(call, operands, self._slot(), node.lineno))
        return self._operations[-1].result

    def _visit(self, node: ast.expr | ast.stmt) -> None:
        """Calls that only call can take for ever to write out, without one operation."""
        self._visits += 1
        if self._visits > MAX_VISITS:
            raise RefusedError(node.lineno, "it is too long once its calls are written out")

    def _number(self, number: float) -> Slot:
        return self._slot(np.full((1, 1), float(number)))

    def _slot(self, value: Value | None = None) -> Slot:
        self._slots.append(value)
        return len(self._slots) - 1


def _parse(source: str) -> ast.Module:
    if len(source) > MAX_CHARACTERS:
        raise RefusedError(1, f"it is longer than {MAX_CHARACTERS} characters")
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source)
    except SyntaxError as error:
        raise RefusedError(error.lineno or 1, f"not Python: {error.msg}") from None
    except (ValueError, RecursionError, MemoryError):
        raise RefusedError(1, "not Python, or nested too deeply") from None


def _not_allowed(node: ast.expr | ast.stmt) -> RefusedError:
    allowed = "use only assignments, arithmetic, comparisons, v[0] and the listed functions, and return at the end"
    return RefusedError(node.lineno, _INSTEAD.get(type(node), f"{type(node).__name__} is not allowed; {allowed}"))


def _check_count(name: str, expected: Collection[str], given: Collection[Slot], line: int) -> None:
    if len(given) != len(expected):
        raise RefusedError(line, f"{name[:40]} takes ({', '.join(expected)[:200]}), and is given {len(given)} values")


def _checked(name: str, value: Value | None, samples: int, line: int) -> Value:
    if value is None or value.shape[1] != 1:
        raise RefusedError(line, f"{reprlib.repr(name)} is a vector, and must be one number; take its norm")
    if not np.isfinite(value).all():
        raise RefusedError(line, f"{reprlib.repr(name)} is not always finite; guard each division, log and sqrt")
    return np.broadcast_to(value[:, 0], samples)
