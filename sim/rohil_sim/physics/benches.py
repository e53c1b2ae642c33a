"""Copies of one bench, as live arrays in MuJoCo's layout. Every back end is one of these."""

from abc import ABC, abstractmethod

import mujoco
import numpy as np
from mujoco.batch import Batch

INPUTS = ("qpos", "qvel", "ctrl", "mocap_pos", "mocap_quat", "eq_active", "qfrc_applied")
OUTPUTS = ("qpos", "qvel", "xpos", "xmat", "qfrc_constraint", "sensordata")
FIELDS = tuple(dict.fromkeys(INPUTS + OUTPUTS))


class Benches(ABC):
    """What is written to an input holds from the next step. The first axis is the bench."""

    def __init__(self, model: mujoco.MjModel, arrays: dict[str, np.ndarray]) -> None:
        self.model, self.arrays = model, arrays

    def __len__(self) -> int:
        return len(self.arrays["qpos"])

    @abstractmethod
    def step(self, substeps: int = 1) -> None: ...

    def place(self, bench: int, data: mujoco.MjData) -> None:
        """Put one bench where `data` is."""
        mujoco.mj_forward(self.model, data)
        self.load(bench, data)

    def load(self, bench: int, data: mujoco.MjData) -> None:
        for name, array in self.arrays.items():
            array[bench] = getattr(data, name)

    def advance(self, data: mujoco.MjData, substeps: int) -> None:
        """What `mj_step` does to `data`, by way of the first bench."""
        self.load(0, data)
        self.step(substeps)
        for name in ("qpos", "qvel", "qfrc_constraint"):
            setattr(data, name, self.arrays[name][0])
        data.time += substeps * self.model.opt.timestep
        mujoco.mj_kinematics(self.model, data)
        mujoco.mj_comPos(self.model, data)


class MujocoBenches(Benches):
    def __init__(self, model: mujoco.MjModel, count: int) -> None:
        self._batch = Batch(model, count, nthread=1)
        super().__init__(model, {name: self._batch.bind(name) for name in FIELDS})

    def step(self, substeps: int = 1) -> None:
        self._batch.step(nstep=substeps)

    def place(self, bench: int, data: mujoco.MjData) -> None:
        mujoco.mj_getState(self.model, data, self._batch.state[bench], mujoco.mjtState.mjSTATE_INTEGRATION)
        self._batch.forward([bench])


def row_fields(model: mujoco.MjModel) -> list[tuple[str, str, tuple[int, ...]]]:
    """The name, type and shape of each array of one bench."""
    data = mujoco.MjData(model)
    return [(name, "?" if name == "eq_active" else "f8", getattr(data, name).shape) for name in FIELDS]


def columns_of(rows: np.ndarray) -> dict[str, np.ndarray]:
    return {name: rows[name] for name in FIELDS}
