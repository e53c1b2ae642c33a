"""Whether a back end does what MuJoCo in this process does, given the same actions."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from rohil.arguments import Arguments
from rohil.devices import open_workcell
from rohil.plan import make_setup
from rohil_policies.hil.rollout import rollout
from rohil_policies.skills.space import SkillSpace
from rohil_policies.skills.storage import load_network
from rohil_sim.assembly.batch import AssemblyBatch
from rohil_sim.physics.simulator import MUJOCO, Simulator
from rohil_sim.scenes import SCENES
from rohil_workcell.assembly.jobs import Job
from rohil_workcell.assembly.kits import NUT, PEG
from rohil_workcell.env import WorkcellEnv
from rohil_workcell.errors import InputError
from rohil_workcell.files import unknown
from rohil_workcell.task import load_task

TOLERANCE_M, DEPTH_TOLERANCE_M = 0.002, 0.003
TOUCH_N = 1.0
"""Free space ends at the first force above this."""
JOBS = {job.name: job for kit in (NUT, PEG) for job in (Job(kit, (action,)) for action in kit.actions)}
CASES = (*SCENES, *JOBS)
SEED, BENCHES, RETREAT_STEPS = 0, 2, 6


class Trace(NamedTuple):
    """Of one episode."""

    actions: np.ndarray
    tools: np.ndarray
    """The tool's position after each step."""
    forces_n: np.ndarray
    succeeded: bool
    depth: np.ndarray | None = None
    """The first frame's."""


@dataclass(frozen=True)
class Finding:
    case: str
    free_steps: int
    free_space_mm: float
    """The farthest that the tool was from MuJoCo's."""
    verdicts: list[bool]
    expected: list[bool]
    depth_mm: float | None
    """The median difference between the first depth frames."""

    def __str__(self) -> str:
        depth = "" if self.depth_mm is None else f", depth within {self.depth_mm} mm"
        verdicts = f"successes {self.verdicts} against {self.expected}"
        return f"{self.case}: tool within {self.free_space_mm} mm over {self.free_steps} free steps{depth}, {verdicts}"

    @property
    def conforms(self) -> bool:
        near = self.free_space_mm <= 1000 * TOLERANCE_M and (self.depth_mm or 0) <= 1000 * DEPTH_TOLERANCE_M
        return near and self.verdicts == self.expected


def check(simulator: Simulator, cases: Sequence[str] = CASES) -> Iterator[Finding]:
    """Each case has episodes that succeed on MuJoCo and episodes that fail. Their actions are replayed blindly."""
    if wrong := [case for case in cases if case not in CASES]:
        raise InputError(unknown("case", wrong[0], CASES))
    for case in cases:
        play = _play_job if case in JOBS else _play_task
        expected = play(case, MUJOCO, None)
        yield _compare(case, expected, play(case, simulator, [trace.actions for trace in expected]))


def _compare(case: str, expected: list[Trace], found: list[Trace]) -> Finding:
    gaps, depth_mm = [], None
    for wanted, got in zip(expected, found, strict=True):
        free = min(int(np.cumprod(wanted.forces_n < TOUCH_N).sum()), len(got.tools))
        gaps += np.linalg.norm(wanted.tools[:free] - got.tools[:free], axis=1).tolist()
        if wanted.depth is not None:  # A missing frame is all holes.
            depth_mm = round(1000 * float(np.median(abs(wanted.depth - (0 if got.depth is None else got.depth)))), 3)
    verdicts, wanted_verdicts = ([trace.succeeded for trace in traces] for traces in (found, expected))
    return Finding(case, len(gaps), round(1000 * float(np.max(gaps)), 3), verdicts, wanted_verdicts, depth_mm)


def _play_task(name: str, simulator: Simulator, given: list[np.ndarray] | None) -> list[Trace]:
    """The scripted operator's demonstration, and a retreat."""
    task = load_task(name).judged_by_scene()
    setup = make_setup(Arguments(), task).model_copy(update={"simulator": simulator, "teleop": "none"})
    blind = setup.model_copy(update={"task": task.model_copy(update={"cameras": {}})})
    if not given:
        with open_workcell(blind.model_copy(update={"teleop": "scripted"})) as (cell, _):
            env = WorkcellEnv(blind.task, cell)
            shown = rollout(env, lambda _: np.zeros(6, np.float32), "demonstrate", SEED)
        assert shown
        given = [
            np.vstack([shown.action, shown.action[[-1] * 3]]),
            np.tile([0.5, -0.5, -0.5, 0, 0, 0.5], (RETREAT_STEPS, 1)),
        ]
    traces = []
    with open_workcell(setup) as (cell, cameras):
        env = WorkcellEnv(blind.task, replace(cell, cameras={}))
        for actions in given:
            env.reset(seed=SEED)
            frame, states, reward = cameras["wrist"].read(), [], 0.0
            for action in actions:
                _, reward, terminated, truncated, _ = env.step(action)
                states.append(cell.arm.state())
                if terminated or truncated:
                    break
            forces = np.linalg.norm([state.wrench[:3] for state in states], axis=1)
            tools = np.array([state.pose.position for state in states])
            traces.append(Trace(actions, tools, forces, reward > 0, frame.depth if frame else None))
    return traces


def _play_job(name: str, simulator: Simulator, given: list[np.ndarray] | None) -> list[Trace]:
    """The shipped skill on every bench but the last, whose hand rises."""
    job, space = JOBS[name], SkillSpace()
    envs, network = (
        AssemblyBatch(job, BENCHES, ends_on_success=False, simulator=simulator),
        load_network(space.folder_of(space.get(name))),
    )
    observations, _ = envs.reset(seed=SEED)
    playing, succeeded, steps = np.ones(BENCHES, bool), np.zeros(BENCHES, bool), []
    for step in range(len(given[0]) if given else job.episode_steps - 1):
        actions = np.array([each[step] for each in given]) if given else network.act(observations)
        actions[-1] = [0.2, -0.2, 0.5, 0.3, 0]
        observations, _, terminated, _, info = envs.step(actions)
        succeeded, playing = succeeded | (info["success"] & playing), playing & ~terminated
        hand = envs.facts.hand
        steps.append((actions, hand.position, np.where(playing, np.linalg.norm(hand.force_n, axis=1), np.inf)))
        if not given and succeeded[:-1].all():
            break
    taken, tools, forces = (np.stack(column, axis=1) for column in zip(*steps, strict=True))
    return list(map(Trace, taken, tools, forces, succeeded.tolist()))
