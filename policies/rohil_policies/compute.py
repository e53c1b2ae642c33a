"""Where torch does its work."""

import re
from functools import cache

import numpy as np
import torch

from rohil_workcell.errors import DeviceError, InputError

CPU = torch.device("cpu")


def choose_device(name: str | None = None) -> torch.device:
    """With no name, the GPU if there is one. A GPU that is named and absent is an error."""
    if name is None:
        return torch.device("cuda") if torch.cuda.is_available() else CPU
    if not (match := re.fullmatch(r"cpu|cuda(?::(0|[1-9]\d?))?", name := name.strip().lower())):
        raise InputError(f"device is {name[:40]!r}; it should be cpu, cuda or cuda:N")
    if name != "cpu" and int(match[1] or 0) >= (found := torch.cuda.device_count()):
        cause = (
            f"it finds {found} GPUs; check `nvidia-smi`, or a sweep's --gpus"
            if torch.version.cuda
            else "it was built without CUDA"
        )
        raise DeviceError(f"device is {name}, but torch {torch.__version__} cannot use it, as {cause}; or choose cpu")
    return torch.device(name)


def quickest_float(device: torch.device) -> torch.dtype:
    """A processor with instructions for bfloat16 multiplies two to four times as fast in it, and others far slower."""
    return torch.bfloat16 if device == CPU and _has_bfloat16() else torch.float32


@cache
def _has_bfloat16() -> bool:
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def device_of(network: torch.nn.Module) -> torch.device:
    return next(network.parameters()).device


def sent(array: np.ndarray, device: torch.device) -> torch.Tensor:
    """Without waiting for what the device is still busy with."""
    return torch.from_numpy(array).to(device, non_blocking=True)
