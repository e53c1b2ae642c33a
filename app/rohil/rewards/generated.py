"""A reward's source, as a reward that the benches can call."""

import re
from functools import cache
from pathlib import Path

import numpy as np

from rohil.rewards.observations import meanings, observe
from rohil_policies.language.operations import Function, Value
from rohil_policies.language.program import MAX_CHARACTERS, Program, RefusedError
from rohil_sim.assembly.batch import AssemblyBatch
from rohil_workcell.assembly.facts import Facts
from rohil_workcell.assembly.jobs import Job
from rohil_workcell.errors import InputError
from rohil_workcell.files import in_home

HEADER = "# A reward for rohil, format version 1.\n"
LARGEST = 100.0
"""A step's reward is clipped to this, either way, which keeps the networks finite."""
SAMPLE_BENCHES, SAMPLE_STEPS = 8, 6
Step = tuple[Facts, np.ndarray, Facts]


def _before(value: Value) -> Value:
    """The code runs once, on the rows before the step followed by those after it."""
    return np.tile(value[: len(value) // 2], (2, 1)) if len(value) > 1 else value


FUNCTIONS = {"before": Function(("x",), _before), "change": Function(("x",), lambda value: value - _before(value))}


class GeneratedReward:
    def __init__(self, source: str, job: Job) -> None:
        self._program = Program(source, "reward", meanings(job), FUNCTIONS)
        self.terms: dict[str, np.ndarray] = {}
        """Of the last step."""

    def __call__(self, job: Job, before: Facts, actions: np.ndarray, after: Facts) -> np.ndarray:
        earlier, later = observe(job, before, actions), observe(job, after, actions)
        results = self._program({name: np.concatenate([earlier[name], later[name]]) for name in later})
        self.terms = {name: values[len(actions) :].clip(-LARGEST, LARGEST) for name, values in results.items()}
        return np.sum(list(self.terms.values()), axis=0).clip(-LARGEST, LARGEST)


def checked_reward(source: str, job: Job) -> GeneratedReward:
    """Within the grammar, and finite on sample steps."""
    reward = GeneratedReward(source, job)
    for step in _samples(job):
        reward(job, *step)
    return reward


def read_reward(path: Path, job: Job) -> GeneratedReward:
    try:
        with in_home(path).open(encoding="utf-8-sig") as file:
            source = file.read(MAX_CHARACTERS + 1)
        if (version := re.match(r"#.* format version (\d+)", source)) and version[1] != "1":
            raise InputError(f"{path}: format version {version[1][:20]} is newer than this rohil; upgrade it")
        return checked_reward(source, job)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except UnicodeError:
        raise InputError(f"{path}: not UTF-8 text; save it as such") from None
    except RefusedError as refusal:
        raise InputError(f"{path}: {refusal}") from None


@cache
def _samples(job: Job) -> list[Step]:
    """Random steps from the start of the job, and from that of each of its later actions."""
    steps, rng = list[Step](), np.random.default_rng(0)

    def note(_job: Job, before: Facts, actions: np.ndarray, after: Facts) -> np.ndarray:
        steps.append((before, actions, after))
        return np.zeros(len(actions))

    for skipped in range(len(job.runs[0])):
        envs = AssemblyBatch(Job(job.kit, job.actions[skipped:]), SAMPLE_BENCHES, reward=note)
        envs.reset(seed=0)
        for _ in range(SAMPLE_STEPS):
            envs.step(rng.uniform(-1, 1, (SAMPLE_BENCHES, *job.action_space.shape)))
    return steps
