"""Relit frames, kept beside the episodes as JPEGs. They hold pixels only: every label stays the episode's."""

import io
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
from PIL import Image

from rohil_policies.data.episode import Episode
from rohil_policies.data.tensors import Arrays, read_arrays, read_rows, write_arrays
from rohil_policies.relight.relighter import Relighter
from rohil_workcell.errors import InputError

JPEG = {"quality": 95, "subsampling": 0}
"""Its error is about that of a sensor's noise, at a sixth of the size."""


class RelitFrames:
    """One relighter's work on one folder of episodes."""

    def __init__(self, path: Path, cameras: Sequence[str]) -> None:
        self.path, self.cameras = path, cameras

    def missing(self, episodes: Sequence[Path]) -> list[Path]:
        """An episode's number is given out again once it is deleted, so its twins are known by its actions."""
        return [path for path in episodes if not self._holds(path)]

    def _holds(self, episode_file: Path) -> bool:
        action = Episode.read(episode_file, observations=False, record=False).action
        with suppress(InputError, KeyError):
            pixels = tuple(f"{camera}." for camera in self.cameras)
            return np.array_equal(read_arrays(self.path / episode_file.name, "relit", skip=pixels)["action"], action)
        return False

    def add(self, episode_file: Path, relighter: Relighter) -> int:
        """Returns how many frames it made."""
        episode, arrays = read_filmed(episode_file, self.cameras, record=True), {}
        for camera in self.cameras:
            jpegs = [
                list(map(_encode, frames)) for frames in relighter.relight(episode, int(episode_file.stem), camera)
            ]
            arrays[f"{camera}.sizes"] = np.array([list(map(len, row)) for row in jpegs])
            arrays[f"{camera}.jpegs"] = np.frombuffer(b"".join(jpeg for row in jpegs for jpeg in row), np.uint8)
        for stale in self.path.glob(f"cache/*/{episode_file.name}"):
            stale.unlink()
        write_arrays(self.path / episode_file.name, arrays | {"action": episode.action}, "relit")
        return sum(arrays[f"{camera}.sizes"].size for camera in self.cameras)

    def jpegs(self, episode_file: Path, camera: str, step: int) -> list[bytes]:
        """One observation's twins."""
        path = self.path / episode_file.name
        sizes = read_rows(path, "relit", f"{camera}.sizes", slice(step + 1))
        content = read_rows(path, "relit", f"{camera}.jpegs", slice(int(sizes[:-1].sum()), int(sizes.sum())))
        return [jpeg.tobytes() for jpeg in np.split(content, sizes[-1].cumsum()[:-1])]

    def variants(self, episode_file: Path) -> Iterator[Arrays]:
        """The episode's observations as recorded, and then under each light."""
        path, observations = self.path / episode_file.name, read_filmed(episode_file, self.cameras).observations
        arrays = read_arrays(path, "relit")
        yield observations
        try:
            for light in range(arrays[f"{self.cameras[0]}.sizes"].shape[1]):
                frames = {camera: _decode(arrays, camera, light) for camera in self.cameras}
                for camera, film in frames.items():
                    if film.shape != observations[camera].shape:
                        raise ValueError(f"{film.shape} where the episode has {observations[camera].shape}")
                yield observations | frames
        except (KeyError, IndexError, ValueError, OSError) as error:
            raise InputError(f"{path}: these frames do not fit the episode ({error}); delete the file") from None


def read_filmed(path: Path, cameras: Sequence[str], *, record: bool = False) -> Episode:
    episode = Episode.read(path, record=record)
    for name in ("state", *cameras):
        if len(episode.observations.get(name, ())) != len(episode) + 1:
            raise InputError(f"{path}: damaged episode; it lacks {name} for some of its {len(episode)} steps")
    return episode


def _encode(frame: np.ndarray) -> bytes:
    buffer = io.BytesIO()
    Image.fromarray(frame).save(buffer, "JPEG", **JPEG)
    return buffer.getvalue()


def _decode(arrays: Arrays, camera: str, light: int) -> np.ndarray:
    sizes, content = arrays[f"{camera}.sizes"], arrays[f"{camera}.jpegs"]
    ends = sizes.cumsum().reshape(sizes.shape)[:, light]
    jpegs = (io.BytesIO(content[end - size : end].tobytes()) for end, size in zip(ends, sizes[:, light], strict=True))
    return np.stack([np.array(Image.open(jpeg, formats=["JPEG"])) for jpeg in jpegs])
