"""The paper's four-part prompt (ITS, section 3.1.2), and the author that sends it to a language model."""

import json
from collections.abc import Mapping, Sequence

from rohil_policies.language.authoring import Check, Draft, grammar, write
from rohil_policies.language.client import LanguageModel, Message
from rohil_policies.language.operations import Function
from rohil_policies.rewards.candidates import Author, Candidate
from rohil_policies.rewards.components import Component

SYSTEM = "You write reward functions with which a robot arm learns by reinforcement. Answer with one Python block only."
FORM = """\
The reward of a step is the sum of named terms. This one is for another task, that of moving the hand to a point:
```python
def reward():
    distance = norm(finger - vector(0, 0, 0.2))
    return {"approach": change(-10 * distance), "effort": -0.01 * norm(move)}
```
Write one of that form for your task.
Pay for progress with change(x), since an episode ends on success and a steady income would teach the arm to linger.
A whole stage should be worth 1 to 5. Success adds 2 by itself."""
STAGED = "Write terms for each of these components, in order. A later one must pay only once the earlier are done."


def model_author(
    model: LanguageModel,
    command: str,
    observations: Mapping[str, str],
    functions: Mapping[str, Function],
    components: Sequence[Component],
    check: Check,
) -> Author:
    """With no `components`, it is prompted as Eureka is."""
    parts = [environment(command, observations), hints(functions, components)]

    def author(best: Candidate | None, _place: int, seed: int) -> Draft:
        asked = "\n\n".join([*parts, *([feedback(best, bool(components))] if best else [])])
        messages: list[Message] = [{"role": "system", "content": SYSTEM}, {"role": "user", "content": asked}]
        return write(model, messages, check, seed)

    return author


def environment(command: str, observations: Mapping[str, str]) -> str:
    listed = "\n".join(f"{name}: {meaning}" for name, meaning in observations.items())
    return (
        f"A Panda arm with a two-finger gripper works above a table. Its task, quoted as JSON: {json.dumps(command)}\n"
        f"These variables exist, and no others. Units are metres, radians and newtons, and z points up.\n{listed}"
    )


def hints(functions: Mapping[str, Function], components: Sequence[Component]) -> str:
    staged = [STAGED, *map(str, components)] if components else []
    return "\n".join([FORM, grammar(functions), *staged])


def feedback(best: Candidate, by_component: bool) -> str:
    assert best.measured
    measured = best.measured
    lines = [f"The best function so far:\n```python\n{best.source}```"]
    lines.append(f"After {measured.steps} steps of training, {measured.success_rate:.0%} of episodes succeed.")
    lines += [f"{share:.0%} of `{name}` gets done." for name, share in measured.reached.items() if by_component]
    lines += [f"The term {json.dumps(name)} earns {total:.3g} an episode." for name, total in measured.terms.items()]
    lines.append("Write a better function. Rescale or rewrite a term that earns nothing, or far more than the rest.")
    return "\n".join(lines)
