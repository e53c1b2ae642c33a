"""Choosing a back end. One that is asked for and cannot run is an error, never another back end."""

from collections.abc import Sequence
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Literal

import mujoco
from pydantic import BaseModel

from rohil_sim.isaacgym.assets import export
from rohil_sim.isaacgym.lights import directional
from rohil_sim.mujoco.served import describe_light
from rohil_sim.physics.benches import Benches, MujocoBenches
from rohil_sim.physics.remote import WorkerBenches
from rohil_sim.worker import Worker
from rohil_workcell.bench import Simulation
from rohil_workcell.errors import InputError
from rohil_workcell.files import AnyCase

SimulatorName = Annotated[Literal["mujoco", "warp", "isaacgym"], AnyCase]
WORKERS = {
    "mujoco": ("rohil_sim.mujoco.served", "a Python that has rohil, or none"),
    "isaacgym": ("rohil_worker.isaac", "the Python 3.8 in which Isaac Gym Preview 4 is installed"),
}
NATIVE_ONLY = {"slip_m", "slip_deg", "stiction_nm", "camera_delay_s", "markers"}


class Simulator(BaseModel, frozen=True):
    sim: SimulatorName = "mujoco"
    python: str | None = None
    """With an interpreter, it runs in a worker."""
    device: Annotated[str | None, AnyCase] = None
    """For it, and for what learns from it. Default: the GPU, if there is one."""

    @property
    def is_native(self) -> bool:
        return self.sim == "mujoco" and not self.python

    def check(self, simulation: Simulation | None = None) -> None:
        """Whatever would keep it from starting, or from building this bench."""
        if self.sim == "isaacgym" and not self.python:
            raise InputError(f"sim is isaacgym, which has its own Python; set python to {WORKERS[self.sim][1]}")
        if self.sim == "warp" and self.python:
            raise InputError("sim is warp, which runs in this Python; drop python")
        if self.sim == "warp" and not find_spec("mujoco_warp"):
            raise InputError("sim is warp, but mujoco_warp is not installed; install rohil with its `warp` extra")
        used = simulation.model_dump(include=NATIVE_ONLY, exclude_defaults=True) if simulation else {}
        if used and not self.is_native:
            raise InputError(f"the bench has simulation.{min(used)}, which only MuJoCo in this process simulates")
        if self.sim == "warp":
            from rohil_sim.physics.warp import warp_device

            warp_device(self.device)
        elif self.python:
            self._start().close()

    def open(self, mjcf: str, model: mujoco.MjModel, count: int, cameras: bool = False) -> Benches:
        """`model` is `mjcf`, compiled."""
        if self.is_native:
            return MujocoBenches(model, count)
        if self.sim == "warp":
            from rohil_sim.physics.warp import WarpBenches

            return WarpBenches(mjcf, model, count, self.device)
        in_worker = partial(WorkerBenches, model, count, self._start)
        if self.sim == "mujoco":
            return in_worker(describe_light, mjcf=mjcf)
        gpu = -1 if self.device == "cpu" else int((self.device or "").partition(":")[2] or 0)
        with TemporaryDirectory() as folder:
            return in_worker(partial(directional, model), scene=export(model, Path(folder)), gpu=gpu, cameras=cameras)

    def _start(self, descriptors: Sequence[int] = ()) -> Worker:
        return Worker(str(self.python), *WORKERS[self.sim], descriptors)


MUJOCO = Simulator(device="cpu")
