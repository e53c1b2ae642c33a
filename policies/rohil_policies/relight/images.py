"""Frames as image files, on their way to and from other programs."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from rohil_policies.relight.store import read_filmed
from rohil_workcell.errors import InputError

MAX_IMAGE_BYTES = 16 * 2**20
_UNREADABLE = (OSError, ValueError, SyntaxError)
_ENORMOUS = (Image.DecompressionBombError, Image.DecompressionBombWarning)


def write_images(episode_file: Path, cameras: Sequence[str], out: Path) -> int:
    """As EPISODE/CAMERA/INDEX.png. Returns how many."""
    observations = read_filmed(episode_file, cameras).observations
    for camera in cameras:
        (clip := out / f"{int(episode_file.stem):06d}" / camera).mkdir(parents=True)
        for index, frame in enumerate(observations[camera]):
            Image.fromarray(frame).save(clip / f"{index:06d}.png", compress_level=1)
    return sum(len(observations[camera]) for camera in cameras)


def read_image(path: Path, size: tuple[int, int]) -> Image.Image:
    """In 8-bit RGB, as a viewer shows it. Any other width and height is refused before it is decoded."""
    if not path.is_file():
        raise InputError(f"{path}: not a file")
    if path.stat().st_size > MAX_IMAGE_BYTES:
        raise InputError(f"{path}: larger than the limit of {MAX_IMAGE_BYTES // 2**20} MB")
    wanted = f"it should be {size[0]} × {size[1]}"
    try:
        with Image.open(path, formats=["PNG", "JPEG"]) as image:
            if image.size != size:
                raise InputError(f"{path}: {image.width} × {image.height} pixels; {wanted}")
            colors = _in_8_bits(ImageOps.exif_transpose(image)).convert("RGBA")
    except _ENORMOUS:
        raise InputError(f"{path}: far too many pixels; {wanted}") from None
    except _UNREADABLE as error:
        raise InputError(f"{path}: not a readable PNG or JPEG image ({error})") from None
    if colors.getchannel("A").getextrema() != (255, 255):
        raise InputError(f"{path}: it has transparent pixels, which no camera sees; save it opaque")
    return colors.convert("RGB")


def _in_8_bits(image: Image.Image) -> Image.Image:
    """Pillow scales 16-bit colour, but would clip 16-bit grey."""
    return Image.fromarray((np.array(image) >> 8).astype(np.uint8)) if image.mode.startswith("I") else image
