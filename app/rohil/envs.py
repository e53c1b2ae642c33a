"""The simulated tasks as Gymnasium environments. Importing this registers each built-in one as `rohil/NAME-v0`."""

from contextlib import ExitStack
from pathlib import Path
from typing import Any, Literal

import gymnasium as gym
import numpy as np

from rohil.arguments import Arguments
from rohil.devices import open_workcell
from rohil.plan import make_setup
from rohil_workcell.env import WorkcellEnv
from rohil_workcell.errors import InputError
from rohil_workcell.files import unknown, validate
from rohil_workcell.task import BUILT_IN_TASKS, load_task


class SimulatedEnv(WorkcellEnv):
    """A task in the simulator. The arguments mean what the launch arguments of the same names do."""

    metadata: dict[str, Any] = {"render_modes": ["rgb_array"]}  # noqa: RUF012 (Gymnasium reads it from the class)

    def __init__(
        self,
        task: str | Path,
        bench: str | Path | None = None,
        lighting: str | Path | None = None,
        shift: float | None = None,
        teleop: Literal["none", "scripted"] = "none",
        render_mode: Literal["rgb_array"] | None = None,
    ) -> None:
        if render_mode not in (None, "rgb_array"):
            raise InputError(unknown("render_mode", render_mode, ["rgb_array"]))
        given = {"bench": bench, "lighting": lighting and str(lighting), "shift": shift, "teleop": teleop}
        loaded = load_task(task).judged_by_scene()
        setup = make_setup(validate(Arguments, given, "arguments"), loaded)
        if len(setup.lights) > 1:
            raise InputError(f"lighting {setup.lighting} is a set; name one of {', '.join(setup.lights)}")
        self._devices = ExitStack()
        super().__init__(loaded, self._devices.enter_context(open_workcell(setup))[0])
        self.render_mode, self.metadata = render_mode, self.metadata | {"render_fps": loaded.control_hz}

    def render(self) -> Any:
        """The policy's newest views, side by side."""
        views = [frame.color for frame in self._loop.frames.values()]
        if self.render_mode is None or not views:
            return None
        height = max(map(len, views))
        return np.hstack([np.pad(view, ((0, height - len(view)), (0, 0), (0, 0))) for view in views])

    def close(self) -> None:
        super().close()
        self._devices.close()


for _file in sorted(BUILT_IN_TASKS.glob("*.yaml")):
    gym.register(f"rohil/{_file.stem}-v0", "rohil.envs:SimulatedEnv", kwargs={"task": _file.stem})
