"""Pictures that help to set a task up: crops, and the live view over a recorded one."""

import io
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageOps

from rohil.runs import Run
from rohil_policies.data.episode import Episode
from rohil_workcell.devices import Camera
from rohil_workcell.errors import DeviceError, InputError
from rohil_workcell.files import write_atomically
from rohil_workcell.task import Task
from rohil_workcell.views import crop_box, crop_color

TILE_PIXELS = 384
FIRST_FRAME_S = 5


def first_pictures(cameras: Mapping[str, Camera]) -> dict[str, np.ndarray]:
    pictures, deadline = {}, time.monotonic() + FIRST_FRAME_S
    for name, camera in cameras.items():
        while (frame := camera.read()) is None:
            if time.monotonic() > deadline:
                raise DeviceError(f"camera {name} gives no image")
            time.sleep(0.05)
        pictures[name] = frame.color
    return pictures


def crop_previews(task: Task, pictures: Mapping[str, np.ndarray]) -> list[np.ndarray]:
    """For each camera, its picture with the crop outlined, and what the policy gets."""
    previews = []
    for name in (name for name in task.cameras if name in pictures):
        whole = Image.fromarray(pictures[name])
        left, top, right, bottom = crop_box(task.cameras[name], *whole.size)
        ImageDraw.Draw(whole).rectangle(
            (left, top, right - 1, bottom - 1), outline="lime", width=1 + whole.height // 200
        )
        previews += [np.array(whole), crop_color(pictures[name], task.cameras[name])]
    return previews


def recorded_goal(run: Run) -> dict[str, np.ndarray]:
    """The views at the end of the run's first success."""
    for episode in map(Episode.read, run.folder.episodes()):
        if episode.succeeded:
            return {name: episode.observations[name][-1] for name in run.task.cameras}
    raise InputError(f"{run.path}: no successful episode to compare the view with")


def overlays(task: Task, cameras: Mapping[str, Camera], recorded: Mapping[str, np.ndarray]) -> list[np.ndarray]:
    """For each camera: recorded, half and half, and live."""
    pictures = []
    for name, view in task.cameras.items():
        if frame := cameras[name].read():
            live = crop_color(frame.color, view)
            pictures += [recorded[name], recorded[name] // 2 + live // 2, live]
    return pictures


def write_picture(path: Path, rows: Sequence[Sequence[np.ndarray]]) -> str:
    tiles = [[np.array(ImageOps.pad(Image.fromarray(each), (TILE_PIXELS,) * 2)) for each in row] for row in rows]
    content = io.BytesIO()
    Image.fromarray(np.vstack([np.hstack(row) for row in tiles])).save(content, "png")
    write_atomically(path, content.getvalue())
    return str(path)
