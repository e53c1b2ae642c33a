"""Benches on MuJoCo Warp, on a GPU or on Warp's CPU device."""

from xml.etree.ElementTree import fromstring, tostring

import mujoco
import mujoco_warp
import numpy as np
import warp
from wurlitzer import pipes

from rohil_sim.mjcf import add
from rohil_sim.physics.benches import INPUTS, OUTPUTS, Benches, columns_of, row_fields
from rohil_workcell.errors import DeviceError
from rohil_worker.link import row_type
from rohil_worker.mechanics import matrices

CONTACTS, CONSTRAINTS = 96, 384
"""Room for each bench. The tightest fit needs about half."""


def warp_device(name: str | None) -> warp.Device:
    """With no name, the GPU if there is one."""
    warp.config.log_level = warp.LOG_WARNING
    with pipes():  # It complains of a missing driver, also to those who asked for the CPU.
        warp.init()
    try:
        return warp.get_device(name)
    except (ValueError, RuntimeError):
        raise DeviceError(f"device is {name}, but Warp finds no such GPU; check `nvidia-smi`, or choose cpu") from None


class WarpBenches(Benches):
    def __init__(self, mjcf: str, model: mujoco.MjModel, count: int, device: str | None) -> None:
        super().__init__(model, columns_of(np.zeros(count, row_type(row_fields(model)))))
        self._device, own = warp_device(device), mujoco.MjModel.from_xml_string(_without_orientation(mjcf))
        self._graph = None
        with warp.ScopedDevice(self._device):
            self._model = mujoco_warp.put_model(own)
            self._data = mujoco_warp.make_data(own, count, nconmax=CONTACTS, njmax=CONSTRAINTS)
            if self._device.is_cuda:  # Launching some hundred kernels one by one takes longer than running them.
                self._model.opt.graph_conditional = warp.is_conditional_graph_supported()
                mujoco_warp.step(self._model, self._data)
                with warp.ScopedCapture() as capture:
                    mujoco_warp.step(self._model, self._data)
                self._graph = capture.graph
                mujoco_warp.reset_data(self._model, self._data)

    def step(self, substeps: int = 1) -> None:
        # Only the fingers' controls are ever set, and they come first in both models.
        controls = np.zeros(self._data.ctrl.shape, np.float32)
        controls[:, :2] = self.arrays["ctrl"][:, :2]
        for name in INPUTS:
            if (given := controls if name == "ctrl" else self.arrays[name]).size:
                getattr(self._data, name).assign(
                    np.ascontiguousarray(given, bool if name == "eq_active" else np.float32)
                )
        with warp.ScopedDevice(self._device):
            for _ in range(substeps):
                if self._graph:
                    warp.capture_launch(self._graph)
                else:
                    mujoco_warp.step(self._model, self._data)
        for name in OUTPUTS:
            found = matrices(self._data.xquat.numpy()) if name == "xmat" else getattr(self._data, name).numpy()
            self.arrays[name][:] = found.reshape(self.arrays[name].shape)
        if not np.isfinite(self.arrays["qpos"]).all():
            raise DeviceError("the simulation diverged on MuJoCo Warp; try another seed, or sim mujoco")


def _without_orientation(mjcf: str) -> str:
    """Warp lacks that actuator. A spring about each of the set point's axes does the same."""
    model = fromstring(mjcf)
    for actuators in model.findall("actuator"):
        for spring in actuators.findall("orientation"):
            actuators.remove(spring)
            for axis in np.eye(6)[3:]:
                add(actuators, "position", gear=axis, **spring.attrib)
    return tostring(model, encoding="unicode")
