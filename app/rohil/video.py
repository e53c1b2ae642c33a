"""Episodes as an MP4, with the cameras side by side as the policy saw them."""

import io
from pathlib import Path
from typing import Self

import av
import numpy as np
from PIL import Image, ImageOps

from rohil_policies.data.episode import Episode
from rohil_workcell.files import write_atomically
from rohil_workcell.task import Task

SIDE_PIXELS = 256
VERDICT_S = 0.5


class Video:
    def __init__(self, path: Path, task: Task) -> None:
        self.path, self._task, self._buffer = path, task, io.BytesIO()
        self._container = av.open(self._buffer, "w", format="mp4")
        self._stream = self._container.add_stream("libx264", task.control_hz, options={"preset": "veryfast"})
        self._stream.width, self._stream.height = SIDE_PIXELS * len(task.cameras), SIDE_PIXELS
        self._empty = True

    def add(self, episode: Episode) -> None:
        """Its last frame lingers, in a green or red border."""
        for views in zip(*(episode.observations[name] for name in self._task.cameras), strict=True):
            picture = Image.fromarray(
                np.hstack([np.array(Image.fromarray(v).resize((SIDE_PIXELS,) * 2)) for v in views])
            )
            self._write(picture)
        verdict = ImageOps.expand(ImageOps.crop(picture, 6), 6, "green" if episode.succeeded else "red")
        for _ in range(round(VERDICT_S * self._task.control_hz)):
            self._write(verdict)

    def _write(self, picture: Image.Image) -> None:
        self._container.mux(self._stream.encode(av.VideoFrame.from_image(picture)))
        self._empty = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if not self._empty:
            self._container.mux(self._stream.encode())
            self._container.close()
            write_atomically(self.path, self._buffer.getvalue())
