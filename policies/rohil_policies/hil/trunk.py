"""The frozen ResNet-18, in plain torch."""

from functools import cache

import torch
from safetensors.torch import load_file
from torch.nn import functional as F

from rohil_policies.downloads import model_folder

REPOSITORY, FILE = "timm/resnet18.a1_in1k", "model.safetensors"
STAGE_CHANNELS = (64, 128, 256, 512)
IMAGENET_MEAN, IMAGENET_STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


@cache
def _weights() -> dict[str, torch.Tensor]:
    return load_file(model_folder(REPOSITORY, (FILE,)) / FILE)


@cache
def _folded(convolution: str, norm: str, device: torch.device, dtype: torch.dtype) -> tuple[torch.Tensor, torch.Tensor]:
    """A convolution with its batch norm folded in."""
    weights = _weights()
    scale = weights[f"{norm}.weight"] / (weights[f"{norm}.running_var"] + 1e-5).sqrt()
    kernel = weights[f"{convolution}.weight"] * scale[:, None, None, None]
    bias = weights[f"{norm}.bias"] - weights[f"{norm}.running_mean"] * scale
    return kernel.to(device, dtype).contiguous(memory_format=torch.channels_last), bias.to(device, dtype)


def _convolve(x: torch.Tensor, convolution: str, norm: str, stride: int = 1) -> torch.Tensor:
    kernel, bias = _folded(convolution, norm, x.device, x.dtype)
    return F.conv2d(x, kernel, bias, stride, padding=kernel.shape[-1] // 2)


def _block(x: torch.Tensor, name: str, stride: int) -> torch.Tensor:
    y = _convolve(x, f"{name}.conv1", f"{name}.bn1", stride).relu_()
    shortcut = x if stride == 1 else _convolve(x, f"{name}.downsample.0", f"{name}.downsample.1", stride)
    return _convolve(y, f"{name}.conv2", f"{name}.bn2").add_(shortcut).relu_()


@cache
def _row_statistics(width: int, device: torch.device) -> torch.Tensor:
    """Over a whole row, since torch does not vectorise along three channels."""
    return torch.tensor([IMAGENET_MEAN, IMAGENET_STD], device=device)[:, None].repeat(1, width, 1)


def resnet18(images: torch.Tensor, stages: int, dtype: torch.dtype = torch.float32) -> torch.Tensor:
    """From N × H × W × 3 in 0 to 255, to the N × C × h × w output of the first `stages` stages."""
    mean, std = _row_statistics(images.shape[2], images.device)
    x = (images / 255).sub_(mean).div_(std).to(dtype)
    x = F.max_pool2d(_convolve(x.permute(0, 3, 1, 2), "conv1", "bn1", stride=2), 3, 2, 1).relu_()
    for stage in range(1, stages + 1):
        x = _block(_block(x, f"layer{stage}.0", stride=1 if stage == 1 else 2), f"layer{stage}.1", stride=1)
    return x.float()


def trunk_checksum() -> bytes:
    """Changes when the weights do."""
    return b"".join(tensor.flatten()[:16].numpy().tobytes() for _, tensor in sorted(_weights().items()))
