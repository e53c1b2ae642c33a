"""Asking a model for code until the code passes its check."""

import re
from collections.abc import Callable, Mapping
from typing import NamedTuple

from rohil_policies.language.client import LanguageModel, Message
from rohil_policies.language.operations import FUNCTIONS, Function
from rohil_policies.language.program import MAX_CHARACTERS, RefusedError

ATTEMPTS = 3
Check = Callable[[str], object]
"""Raises `RefusedError`."""


class Draft(NamedTuple):
    source: str
    """The last that was written."""
    refusals: tuple[str, ...] = ()
    passed: bool = True


def write(model: LanguageModel, messages: list[Message], check: Check, seed: int) -> Draft:
    """Each refusal goes back to the model."""
    asked, refusals = messages, list[str]()
    for attempt in range(ATTEMPTS):
        source = code_in(model.reply(asked, (seed * ATTEMPTS + attempt) % 2**31))
        try:
            check(source)
            return Draft(source, tuple(refusals))
        except RefusedError as refusal:
            refusals.append(str(refusal))
        asked = [
            *messages,
            {"role": "assistant", "content": f"```python\n{source[:MAX_CHARACTERS]}```"},
            {
                "role": "user",
                "content": f"That was refused at {refusals[-1]}\nWrite all of it again, without that fault.",
            },
        ]
    return Draft(source, tuple(refusals), passed=False)


def code_in(reply: str) -> str:
    """The first fenced block with a function in it, or else all of the reply."""
    pieces = reply.replace("\r\n", "\n").split("```")
    blocks = [re.sub(r"^\w*\n", "", piece) for piece in pieces[1::2] if "def " in piece]
    return (blocks[0] if blocks else reply).strip() + "\n"


def grammar(functions: Mapping[str, Function]) -> str:
    """For a prompt."""
    listed = ", ".join(f"{name}({', '.join(each.arguments)})" for name, each in (FUNCTIONS | dict(functions)).items())
    return (
        "Use only assignments, + - * / **, comparisons, and, or, not, v[0], v[1], v[2], pi, and these functions: "
        f"{listed}. True is 1 and false is 0. There are no imports, attributes, loops or if statements."
    )
