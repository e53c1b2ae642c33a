"""MuJoCo behind a worker, with the calls of `rohil_worker.isaac`."""

from functools import cache, cached_property
from typing import Any

import mujoco
import numpy as np

from rohil_sim.lighting.conditions import Lighting
from rohil_sim.mujoco.renderer import Renderer
from rohil_sim.physics.benches import INPUTS, OUTPUTS, MujocoBenches
from rohil_sim.view import Shining, View
from rohil_workcell.pose import Pose
from rohil_worker.link import shared_rows


def describe_light(light: Shining) -> list[Any]:
    return [light.lighting and light.lighting.model_dump_json(), *light[1:]]


class Served:
    def __init__(self, memory: dict, mjcf: str) -> None:
        self._rows, model = shared_rows(**memory), mujoco.MjModel.from_xml_string(mjcf)
        self._benches, self._data = MujocoBenches(model, len(self._rows)), mujoco.MjData(model)
        self._inputs = [(self._benches.arrays[name], self._rows[name]) for name in INPUTS]
        self._outputs = [(self._rows[name], self._benches.arrays[name]) for name in OUTPUTS]

    def step(self, substeps: int) -> None:
        for own, given in self._inputs:
            own[:] = given
        self._benches.step(substeps)
        for told, own in self._outputs:
            told[:] = own

    def picture(self, eye: np.ndarray, resolution: list, fov_deg: float, depth: bool, light: list) -> Any:
        for name in ("qpos", "mocap_pos", "mocap_quat"):
            setattr(self._data, name, self._rows[name][0])
        mujoco.mj_fwdKinematics(self._benches.model, self._data)
        view = View(Pose.from_quaternion(eye[:3], eye[[4, 5, 6, 3]]), (resolution[0], resolution[1]), fov_deg)
        return self._renderer.picture(self._data, view, Shining(_lighting(light[0]), *light[1:]), depth)

    @cached_property
    def _renderer(self) -> Renderer:
        return Renderer(self._benches.model)


@cache
def _lighting(described: str | None) -> Lighting | None:
    return Lighting.model_validate_json(described) if described else None
