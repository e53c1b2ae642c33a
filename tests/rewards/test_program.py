import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rohil_policies.language.authoring import code_in
from rohil_policies.language.program import Program, RefusedError

INPUTS = {"v": np.array([[3.0, 4, 0], [0, 0, -1]]), "x": np.array([2.0, -0.5])}


def run(body, **inputs):
    source = "def f():\n" + "".join(f"    {line}\n" for line in body.split("\n"))
    return Program(source, "f", inputs or INPUTS)(inputs or INPUTS)


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("return norm(v)", [5, 1]),
        ("return v[2] + dot(v, vector(1, x, 0))", [11, -1]),
        ("y = x\ny *= 2\nreturn y if 0 < x <= 2 and not v[2] else pi", [4, np.pi]),
        ("return (x > 0) - (x < 0)", [1, -1]),
        ("return where(x > 0, sqrt(x), 0) ** 2", [2, 0]),
        ("'A docstring.'\nreturn clip(sum(v * x), 0, 1e1)", [10, 0.5]),
        ("return (x > 0 and 5) + (v[0] or 0.5)", [8, 0.5]),
        ("return 7", [7, 7]),
    ],
)
def test_it_computes_on_every_row(body, expected):
    assert run(body)["f"] == pytest.approx(expected)


def test_helpers_constants_arguments_and_named_results():
    source = "GAIN = 3\ndef twice(x):\n    return 2 * x\ndef f(x):\n    return {'a': twice(twice(x)), 'b': GAIN * x}"
    results = Program(source, "f", INPUTS)(INPUTS)
    assert {name: list(values) for name, values in results.items()} == {"a": [8, -2], "b": [6, -1.5]}


FORMS = ["({} + {})", "({} - {})", "({} * {})", "({} < {})", "min({}, {})", "({} if {} >= {} else -b)", "abs({})"]


def expression_from(rng, depth=4):
    if not depth:
        return rng.choice(["a", "b", "0.5", "3"])
    return rng.choice(FORMS).format(*(expression_from(rng, rng.randrange(depth)) for _ in range(3)))


@given(
    st.randoms(use_true_random=True).map(expression_from),
    st.lists(st.tuples(st.floats(-9, 9), st.floats(-9, 9)), min_size=1, max_size=4),
)
def test_it_agrees_with_python_row_by_row(expression, rows):
    a, b = np.array(rows).T
    assert run(f"return {expression}", a=a, b=b)["f"] == pytest.approx(
        [float(eval(expression, {"a": a, "b": b})) for a, b in rows]
    )


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("import os", "no imports"),
        ("y = np.exp(x)", "no attributes"),
        ("y = x.__class__", "no attributes"),
        ("y = open('file')", "not allowed"),
        ("y = __import__(x)", "unknown function"),
        ("while x: pass", "no loops"),
        ("if x: y = 1", "write where"),
        ("y = [x for x in v]", "ListComp is not allowed"),
        ("y = (lambda: 1)()", "Lambda is not allowed"),
        ("y = 1 << 99", "the operators are"),
        ("y = clip(x, low=0, high=1)", "not allowed"),
        ("y = max(x)", r"max takes \(a, b\)"),
        ("y = xx", "did you mean x"),
        ("y = v[3]", "sizes do not fit"),
        ("y = = 1", "not Python"),
        ("y = 1" + "0" * 400, "not allowed"),
        ("y = " + "-" * 200 + "x", "nests"),
    ],
)
def test_a_refusal_names_the_line(line, cause):
    with pytest.raises(RefusedError, match=f"^line 3: .*{cause}") as refusal:
        run(f"y = 0\n{line}\nreturn y")
    assert str(pickle.loads(pickle.dumps(refusal.value))) == str(refusal.value)


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("return f()", "calls itself"),
        ("return v", "is a vector"),
        ("return log(x)", "not always finite"),
        ("return 9 ** 9 ** 9 ** 9", "not always finite"),
        ("return {'a': x, 'a': x}", "another text"),
        ("return {**x}", "another text"),
        ("return {}", "from 1 to"),
        ("y = x", "must end by returning"),
        ("return " + "(" * 5000, "not Python"),
        ("return x" + " + x" * 4000, "nest"),
        ("return x # " + "long" * 10_000, "longer than"),
    ],
)
def test_what_cannot_be_a_result_is_refused(body, cause):
    with pytest.raises(RefusedError, match=cause):
        run(body)


@pytest.mark.parametrize(
    "source", ["def f() -> print(1):\n return x", "def g():\n return open(x)\ndef f():\n return x"]
)
def test_nothing_unchecked_is_left_in_it(source):
    with pytest.raises(RefusedError, match="line 1"):
        Program(source, "f", INPUTS)


@pytest.mark.parametrize(("body", "cause"), [("{0}(x) + {0}(x)", "operations"), ("{0}({0}(x))", "too long")])
def test_calls_that_double_are_refused(body, cause):
    levels = [f"def g{n + 1}(x):\n    return {body.format(f'g{n}')}\n" for n in range(30)]
    with pytest.raises(RefusedError, match=cause):
        Program("".join(["def g0(x):\n    return x\n", *levels, "def f():\n    return g30(x)"]), "f", INPUTS)


@pytest.mark.parametrize(
    "reply", ["{}", "Sure!\n```python\n{}\n```\nDone.", "```sh\nls\n```\r\n```\r\n{}\r\n```", "Cut short:\n```py\n{}"]
)
def test_code_is_found_in_a_reply(reply):
    assert code_in(reply.format("def f():\n    return 1")) == "def f():\n    return 1\n"
