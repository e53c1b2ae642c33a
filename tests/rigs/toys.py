"""Small Gymnasium environments. They need nothing of rohil, so that any interpreter can run them."""

import gymnasium as gym
import numpy as np


class Sort(gym.Env):
    """One step: tell the sign of the first number. The second says which of two opposite answers is wanted."""

    def __init__(self, side, choices=2):
        self._side, self.action_space = side, gym.spaces.Discrete(choices)
        self.observation_space = gym.spaces.Box(-1, 1, (2,))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self._seen = np.float32([self.np_random.choice([-1, 1]), 0.5 * self._side])
        return self._seen, {}

    def step(self, action):
        assert self.action_space.contains(action)
        return self._seen, float(action == (self._seen[0] * self._side > 0)), True, False, {}


class Reach(gym.Env):
    """Slide to a goal that only the picture shows. An operator takes over when it is asked to demonstrate."""

    def __init__(self):
        picture = gym.spaces.Box(0, 255, (32, 32, 3), np.uint8)
        self.observation_space = gym.spaces.Dict(
            {"pixels": gym.spaces.Dict({"top": picture}), "x": gym.spaces.Box(-9, 9)}
        )
        self.action_space, self._buffer = gym.spaces.Box(-0.5, 0.5, (1,)), np.zeros((32, 32, 3), np.uint8)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self._x, self._goal = 0.0, self.np_random.choice([-1, 1])
        self._shown = (options or {}).get("role") == "demonstrate"
        return self._seen(), {}

    def step(self, action):
        info = {"intervene_action": np.float32([0.4 * self._goal])} if self._shown else {}
        self._x += float(info.get("intervene_action", action)[0])
        arrived = self._x * self._goal > 1
        return self._seen(), arrived - 1.0, False, False, {**info, "is_success": arrived}

    def _seen(self):
        picture = self._buffer
        picture[:] = 0
        picture[8:24, 12 + 10 * self._goal : 20 + 10 * self._goal] = 255
        return {"pixels": {"top": picture}, "x": np.float32([self._x])}


gym.register("SortLeft-v0", Sort, kwargs={"side": -1})
gym.register("SortRight-v0", Sort, kwargs={"side": 1, "choices": 3})
gym.register("Reach-v0", Reach, max_episode_steps=6)
