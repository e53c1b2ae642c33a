"""Benches in a worker."""

import os
from collections.abc import Callable
from typing import Any

import mujoco
import numpy as np

from rohil_sim.mjcf import wxyz
from rohil_sim.physics.benches import Benches, columns_of, row_fields
from rohil_sim.view import Shining, View
from rohil_sim.worker import Worker
from rohil_worker.link import row_type, shared_rows


class WorkerBenches(Benches):
    def __init__(
        self,
        model: mujoco.MjModel,
        count: int,
        start: Callable[[list[int]], Worker],
        describe_light: Callable[[Shining], Any],
        **opening: Any,
    ) -> None:
        fields, descriptor = row_fields(model), os.memfd_create("rohil-benches")
        try:
            os.ftruncate(descriptor, count * row_type(fields).itemsize)
            super().__init__(model, columns_of(shared_rows(descriptor, fields, count)))
            self._worker, self._describe_light = start([descriptor]), describe_light
        finally:
            os.close(descriptor)
        self._worker.call("open", memory={"descriptor": descriptor, "fields": fields, "count": count}, **opening)

    def step(self, substeps: int = 1) -> None:
        self._worker.call("step", substeps=substeps)

    def picture(
        self, data: mujoco.MjData, view: View, light: Shining, depth: bool
    ) -> tuple[np.ndarray, np.ndarray | None]:
        self.load(0, data)
        eye, told = np.append(view.eye.position, wxyz(view.eye)), self._describe_light(light)
        return self._worker.call(
            "picture", eye=eye, resolution=view.resolution, fov_deg=view.fov_deg, depth=depth, light=told
        )
