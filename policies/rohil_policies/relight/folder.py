"""Frames that any other tool relit, from LIGHT/EPISODE/CAMERA/INDEX.png."""

import warnings
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
from PIL import Image

from rohil_policies.data.episode import Episode
from rohil_policies.relight.images import read_image
from rohil_policies.relight.relighter import Relighter
from rohil_policies.relight.store import read_filmed
from rohil_workcell.errors import InputError

LAYOUT = "LIGHT/EPISODE/CAMERA/INDEX.png"
SUFFIXES = (".png", ".jpg", ".jpeg")


def subfolders(folder: Path) -> list[Path]:
    """For the top folder, these are the lights."""
    return [path for path in _entries(folder) if path.is_dir()]


class FolderRelighter(Relighter):
    def __init__(self, lights: Sequence[Path], recorded: Sequence[Path]) -> None:
        """Each of `lights` holds episodes of `recorded`."""
        self._lights = {
            light: _by_number(path for path in subfolders(light) if path.name.isdecimal()) for light in lights
        }
        known = {int(path.stem) for path in recorded}
        for episodes in self._lights.values():
            if strays := episodes.keys() - known:
                raise InputError(
                    f"{episodes[min(strays)]}: {recorded[0].parent} has no such episode; "
                    "remove it, or check that these frames were exported from there"
                )

    def check(self, episode_file: Path, cameras: Sequence[str]) -> None:
        """Reads every image, and keeps none."""
        episode = read_filmed(episode_file, cameras)
        with warnings.catch_warnings(action="error", category=Image.DecompressionBombWarning):
            for camera in cameras:
                for _ in self.relight(episode, int(episode_file.stem), camera):
                    pass

    def relight(self, episode: Episode, number: int, camera: str) -> Iterator[list[np.ndarray]]:
        count, height, width, _ = episode.observations[camera].shape
        clips = [_frames_in(self._clip(light, number, camera), count) for light in self._lights]
        for paths in zip(*clips, strict=True):
            yield [np.array(read_image(path, (width, height))) for path in paths]

    def _clip(self, light: Path, number: int, camera: str) -> Path:
        if (episode := self._lights[light].get(number)) is None:
            raise InputError(f"{light}: episode {number:06d} is missing; the layout is {LAYOUT}")
        if not (episode / camera).is_dir():
            raise InputError(f"{episode}: camera {camera} is missing; the layout is {LAYOUT}")
        return episode / camera


def _frames_in(clip: Path, count: int) -> list[Path]:
    images = [path for path in _entries(clip) if path.suffix.lower() in SUFFIXES]
    for path in images:
        if not path.stem.isdecimal():
            raise InputError(f"{path}: a frame's name should be its number alone, such as 000012{path.suffix}")
    frames = _by_number(images)
    if frames.keys() != set(range(count)):
        absent = set(range(count)) - frames.keys()
        cause = f"frame {min(absent)} is missing" if absent else f"{frames[max(frames)].name} is too many"
        raise InputError(
            f"{clip}: {cause}; it has {len(frames)} PNG or JPEG frames, "
            f"and the episode needs {count}, numbered 0 to {count - 1}"
        )
    return [frames[index] for index in range(count)]


def _by_number(paths: Iterable[Path]) -> dict[int, Path]:
    numbered: dict[int, Path] = {}
    for path in paths:
        if (first := numbered.setdefault(int(path.stem), path)) != path:
            raise InputError(f"{path}: {first.name} has the same number; remove one of them")
    return numbered


def _entries(folder: Path) -> list[Path]:
    """Without what file managers and archivers leave behind."""
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder")
    return sorted(path for path in folder.iterdir() if not path.name.startswith((".", "__MACOSX")))
