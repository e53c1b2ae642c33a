"""Running one episode."""

from collections.abc import Callable
from typing import Any, Protocol, runtime_checkable

import gymnasium as gym
import numpy as np

from rohil_policies.data.episode import Episode
from rohil_policies.data.tensors import Arrays


@runtime_checkable
class HasMemory(Protocol):
    """What acts on earlier steps too, and must forget them when an episode starts."""

    def reset(self) -> None: ...


def episode_seed(purpose: str, *numbers: int) -> int:
    """Keeps the starts of training and of evaluation apart, whatever seeds the user gives."""
    return int(np.random.SeedSequence([*purpose.encode(), *numbers]).generate_state(1)[0])


def rollout(
    env: gym.Env, act: Callable[[Arrays], np.ndarray], role: str, seed: int | None = None, max_steps: int = -1
) -> Episode | None:
    """An episode with the operator in `role`, cut off after `max_steps`. None if they discard it."""
    observation, info = env.reset(seed=seed, options={"role": role})
    if isinstance(act, HasMemory):
        act.reset()
    observations, records, steps = [observation], [info.get("record", {})], list[dict[str, Any]]()
    terminated = truncated = False
    while not (terminated or truncated):
        action = act(observation)
        observation, reward, terminated, truncated, info = env.step(action)
        if isinstance(act, HasMemory) and not info.get("valid", True):  # The tool may have been moved in the pause.
            act.reset()
        truncated |= not terminated and len(steps) + 1 == max_steps
        observations.append(observation)
        records.append(info.get("record", {}))
        steps.append(
            {
                "action": np.float32(info.get("action", action)),
                "policy_action": np.float32(action),
                "operator": info.get("operator", False),
                "valid": info.get("valid", True),
                "reward": np.float32(reward),
                "gripper_penalty": np.float32(info.get("gripper_penalty", 0)),
                "terminated": terminated,
                "truncated": truncated,
            }
        )
    if info.get("discard"):
        return None
    demonstration = np.array(role == "demonstrate")
    return Episode(
        **_stack(steps), demonstration=demonstration, observations=_stack(observations), record=_stack(records)
    )


def _stack(rows: list[dict[str, Any]]) -> dict[str, Any]:
    return {name: np.array([row[name] for row in rows]) for name in rows[0] if all(name in row for row in rows)}
