"""High-dynamic-range panoramas of the light that reaches one point."""

import io
import re
from contextlib import redirect_stdout
from pathlib import Path

import cv2
import numpy as np
import OpenEXR
from wurlitzer import pipes

from rohil_workcell.errors import InputError

HDRI_SUFFIXES = (".exr", ".hdr")
MIN_WIDTH, MAX_WIDTH = 8, 8192
MAX_BYTES = 512 * 2**20
_HDR_HEADER_BYTES = 64 * 1024


def read_hdri(path: Path) -> np.ndarray:
    """Linear RGB radiance, float32, height × width × 3, equirectangular with row 0 straight up."""
    if path.suffix.lower() not in HDRI_SUFFIXES:
        raise InputError(f"{path}: an HDRI must be an .exr or .hdr file")
    if not path.is_file():
        raise InputError(f"{path}: no such HDRI file")
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path}: larger than the limit of {MAX_BYTES // 2**20} MB; use a smaller version")
    try:
        with pipes(), redirect_stdout(io.StringIO()):  # Both libraries print their complaints, and ours is one line.
            radiance = _read_exr(path) if path.suffix.lower() == ".exr" else _read_hdr(path)
    except (OSError, RuntimeError, ValueError, IndexError, cv2.error):
        raise InputError(f"{path}: not a readable {path.suffix} image; it may be damaged or cut short") from None
    if not np.isfinite(radiance).all():
        raise InputError(f"{path}: some pixels are infinite or not a number; export it again as 32-bit floats")
    if radiance.max() <= 0:
        raise InputError(f"{path}: all black, so it gives no light")
    return radiance.clip(min=0)  # Lossy compression rings around the sun.


def directions(height: int, width: int) -> tuple[np.ndarray, np.ndarray]:
    """Each pixel's unit vector, with z up, and its solid angle. The middle looks along +x, with +y to its left."""
    edges = np.linspace(0, np.pi, height + 1)
    polar = (edges[:-1, None] + edges[1:, None]) / 2
    azimuth = np.pi - 2 * np.pi * (np.arange(width) + 0.5) / width
    parts = np.broadcast_arrays(np.sin(polar) * np.cos(azimuth), np.sin(polar) * np.sin(azimuth), np.cos(polar))
    return np.stack(parts, axis=-1), np.outer(-np.diff(np.cos(edges)), np.full(width, 2 * np.pi / width))


def _read_exr(path: Path) -> np.ndarray:
    for part in OpenEXR.File(str(path), header_only=True).parts:
        low, high = part.header["dataWindow"]
        _check_size(path, int(high[1]) - int(low[1]) + 1, int(high[0]) - int(low[0]) + 1)
    channels = OpenEXR.File(str(path), separate_channels=True).channels()
    if not set("RGB") <= channels.keys():
        raise InputError(f"{path}: it has no R, G and B channels; export it in colour")
    return np.stack([channels[name].pixels for name in "RGB"], axis=-1).astype(np.float32)


def _read_hdr(path: Path) -> np.ndarray:
    with path.open("rb") as file:
        size = re.match(rb"#\?.*?\n-Y (\d+) \+X (\d+)\n", file.read(_HDR_HEADER_BYTES), re.DOTALL)
    if size is None:
        raise ValueError
    _check_size(path, int(size[1]), int(size[2]))
    image = cv2.imread(str(path), cv2.IMREAD_UNCHANGED)
    if image is None:
        raise ValueError
    return cv2.cvtColor(image, cv2.COLOR_BGR2RGB)


def _check_size(path: Path, height: int, width: int) -> None:
    """From the header, before any pixel is decoded."""
    if width != 2 * height:
        raise InputError(f"{path}: {width} × {height} pixels; an equirectangular HDRI is twice as wide as it is high")
    if not MIN_WIDTH <= width <= MAX_WIDTH:
        raise InputError(f"{path}: {width} pixels wide; resize it to between {MIN_WIDTH} and {MAX_WIDTH}")
