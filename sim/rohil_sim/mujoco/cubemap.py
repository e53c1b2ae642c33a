"""Filament's image light: a KTX 1 cubemap, with y up. A scene takes only one, so skies are summed here."""

import struct
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import mujoco
import numpy as np

from rohil_workcell.hdri import directions

SOURCE_KTX = Path(mujoco.__file__).parent / "assets" / "ibl.ktx"
_HEADER_BYTES = 60
"""Up to the length of the key-value data."""
_FIELDS = ((0, 11), (11, 11), (22, 10))
"""The first bit and the width of R, G and B. Each is the top of a half float, without its sign."""
_FROM_Y_UP = np.array([[1, 0, 0], [0, 0, -1], [0, 1, 0]])


@dataclass(frozen=True)
class Cubemap:
    """Linear in the light, and laid out like the source's."""

    sharp: np.ndarray
    """What a mirror reflects: 6 × 32 × 32 texels of RGB, flattened."""
    rough: np.ndarray
    """What the roughest surface reflects: 6 × 16 × 16."""
    harmonics: np.ndarray
    """9 × RGB: what a white matt surface shows, as a polynomial in its normal."""

    @classmethod
    def source(cls) -> Self:
        ktx = SOURCE_KTX.read_bytes()
        (text_bytes,) = struct.unpack_from("<I", ktx, _HEADER_BYTES)
        text = ktx[_HEADER_BYTES + 8 : _HEADER_BYTES + 4 + text_bytes].split(b"\0")[1]
        words = np.frombuffer(ktx, "<u4", offset=_HEADER_BYTES + 4 + text_bytes)
        sharp, rough = np.split(words, [1 + 6 * 32**2])  # Each begins with the size of one face.
        return cls(_unpack(sharp[1:]), _unpack(rough[1:]), np.array(text.split(), float).reshape(9, 3))

    @classmethod
    def of(cls, sky: np.ndarray) -> Self:
        """From an equirectangular map of radiance."""
        height, width = sky.shape[:2]
        x, y, z = (_texel_directions(32) @ _FROM_Y_UP.T).T
        rows, columns = np.arccos(z) / np.pi * height, (0.5 - np.arctan2(y, x) / (2 * np.pi)) * width
        towards, solid_angles = directions(height, width)
        normals = _texel_directions(16)
        cosines = ((normals @ _FROM_Y_UP.T).astype(np.float32) @ towards.reshape(-1, 3).T.astype(np.float32)).clip(
            min=0
        )
        matt = cosines @ (sky * solid_angles[..., None]).astype(np.float32).reshape(-1, 3) / np.pi
        harmonics = np.linalg.lstsq(_polynomial(normals), matt, rcond=None)[0]
        return cls(sky[rows.astype(int), columns.astype(int)], matt, harmonics)

    def plus(self, weight: float, other: Self, other_weight: float) -> "Cubemap":
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        return Cubemap(*(weight * ours + other_weight * theirs for ours, theirs in pairs))

    def ktx(self) -> bytes:
        entry = b"sh\0" + "".join(f"{r:.6f} {g:.6f} {b:.6f}\n" for r, g, b in self.harmonics).encode() + b"\0"
        text = struct.pack("<I", len(entry)) + entry + bytes(-len(entry) % 4)
        levels = [struct.pack("<I", 4 * len(level) // 6) + _pack(level) for level in (self.sharp, self.rough)]
        return b"".join([SOURCE_KTX.read_bytes()[:_HEADER_BYTES], struct.pack("<I", len(text)), text, *levels])


def _texel_directions(side: int) -> np.ndarray:
    """The faces are +x, −x, +y, −y, +z and −z."""
    steps = (2 * np.arange(side) + 1) / side - 1
    (u, v), one = np.meshgrid(steps, steps), np.ones((side, side))
    faces = [(one, -v, -u), (-one, -v, u), (u, one, v), (u, -one, -v), (u, -v, one), (-u, -v, -one)]
    vectors = np.moveaxis(np.array(faces), 1, -1).reshape(-1, 3)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def _polynomial(normals: np.ndarray) -> np.ndarray:
    x, y, z = normals.T
    return np.column_stack([np.ones_like(x), y, z, x, y * x, y * z, 3 * z * z - 1, z * x, x * x - y * y])


def _unpack(words: np.ndarray) -> np.ndarray:
    halves = [(words >> first & 2**bits - 1) << 15 - bits for first, bits in _FIELDS]
    return np.stack(halves, axis=-1).astype(np.uint16).view(np.float16).astype(float)


def _pack(texels: np.ndarray) -> bytes:
    halves = texels.clip(0, 60_000).astype(np.float16).view(np.uint16).astype("<u4")
    rounded = [
        (half + 2 ** (14 - bits) >> 15 - bits) << first for half, (first, bits) in zip(halves.T, _FIELDS, strict=True)
    ]
    return np.bitwise_or.reduce(rounded).tobytes()
