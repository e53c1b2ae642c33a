"""The tables and videos of a LeRobot dataset v3, one episode at a time."""

import io
import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import av
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from PIL import Image
from pydantic import BaseModel, Field

from rohil.exchange import lerobot_layout as layout
from rohil.exchange.checking import blaming
from rohil.exchange.conversion import MAX_EPISODE_STEPS, MAX_IMAGE_SIDE, MAX_STEPS, to_view
from rohil_workcell.errors import InputError
from rohil_workcell.files import unknown, validate
from rohil_workcell.task import View

MAX_INFO_BYTES = 2**20


class Feature(BaseModel):
    dtype: str
    names: Any = None


class Info(BaseModel):
    codebase_version: str
    fps: float = Field(gt=0)
    total_episodes: int
    total_frames: int = Field(le=MAX_STEPS)
    features: dict[str, Feature]


class Place(BaseModel):
    """Where an episode's rows, or its part of a video, lie."""

    chunk_index: int
    file_index: int
    from_timestamp: float = Field(0, ge=0, le=1e7)


class Entry(BaseModel, extra="allow"):
    """A row of meta/episodes."""

    episode_index: int
    length: int = Field(ge=1, le=MAX_EPISODE_STEPS)

    def place(self, prefix: str) -> Place:
        own = {key.removeprefix(f"{prefix}/"): value for key, value in self}
        return validate(Place, own, f"meta/episodes: {prefix}")


class Dataset:
    def __init__(self, root: Path) -> None:
        self.root, path = root, root / layout.INFO
        with blaming(path):
            if path.stat().st_size > MAX_INFO_BYTES:
                raise InputError(f"larger than the limit of {MAX_INFO_BYTES // 2**20} MB")
            content = json.loads(path.read_bytes())
        self.info = validate(Info, content, path)
        if not self.info.codebase_version.startswith("v3."):
            raise InputError(f"{path}: version {self.info.codebase_version[:20]}; convert it to v3.0 with LeRobot")
        films = [name for name, feature in self.info.features.items() if feature.dtype in ("image", "video")]
        self.cameras = {name.removeprefix(layout.IMAGES): name for name in films if "/" not in name}
        """Each camera's feature, by its short name."""

    def episodes(self) -> Iterator["Rows"]:
        entries = []
        for path in sorted(self.root.glob("meta/episodes/*/*.parquet")):
            with blaming(path):
                wanted = [name for name in pq.read_schema(path).names if not name.startswith("stats/")]
                rows = pq.read_table(path, columns=wanted).to_pylist()
            entries += [validate(Entry, row, path) for row in rows]
        if len(entries) != self.info.total_episodes:
            raise InputError(f"{self.root}: meta/episodes lists {len(entries)} of {self.info.total_episodes} episodes")
        for entry in entries:
            path = self.root / layout.DATA_PATH.format(**dict(entry.place("data")))
            with blaming(path), path.open("rb") as file:
                table = pq.read_table(file, filters=[("episode_index", "=", entry.episode_index)])
                rows = Rows(self, entry, table)
                if not np.array_equal(rows.numbers("frame_index", 1)[:, 0], np.arange(entry.length)):
                    raise InputError(f"episode {entry.episode_index} lacks some of its {entry.length} rows")
            yield rows


@dataclass(frozen=True)
class Rows:
    """One episode."""

    dataset: Dataset
    entry: Entry
    table: pa.Table

    def __len__(self) -> int:
        return self.entry.length

    def numbers(self, columns: str, width: int) -> np.ndarray:
        """Steps × `width`, from a mapping's `Columns`."""
        name, _, part = columns.removesuffix("]").partition("[")
        values = self.feature(name)
        values = values.reshape(len(values), -1) if values.size else values[:, None]
        if part:
            start, _, end = part.partition(":")
            values = values[:, int(start) : int(end) if end else int(start) + 1]
        if values.shape[1] != width or not np.isfinite(values).all():
            raise InputError(f"{columns} should hold {width} finite numbers a row; it has {values.shape[1]} entries")
        return values

    def feature(self, name: str) -> np.ndarray:
        """As it is stored."""
        column = self._column(name).combine_chunks()
        values = column.to_numpy(zero_copy_only=False)
        if hasattr(column.type, "value_type") and not column.null_count:
            values = np.stack(values)
        if values.dtype.kind not in "biuf":
            raise InputError(f"{name} should hold numbers in every row")
        return values

    def film(self, camera: str, view: View) -> np.ndarray:
        name = self.dataset.cameras[camera]
        pictures = self._video(name) if self.dataset.info.features[name].dtype == "video" else self._images(name)
        try:
            film = np.array([to_view(picture, view) for picture in pictures])
        except (OSError, av.FFmpegError, Image.DecompressionBombError) as error:
            raise InputError(f"{name} is unreadable ({error})") from None
        if len(film) != len(self):
            raise InputError(f"{name} has {len(film)} frames for {len(self)} rows")
        return film

    def _column(self, name: str) -> pa.ChunkedArray:
        if name not in self.table.column_names:
            raise InputError(unknown("feature", name, self.table.column_names))
        return self.table[name]

    def _images(self, name: str) -> Iterator[np.ndarray]:
        for cell in self._column(name).to_pylist():
            if not isinstance(cell, dict) or not isinstance(cell.get("bytes"), bytes):
                raise InputError(f"{name} should hold its images in the table")
            image = Image.open(io.BytesIO(cell["bytes"]), formats=["png", "jpeg"])
            _check_size(name, *image.size)
            yield np.array(image.convert("RGB"))

    def _video(self, name: str) -> Iterator[np.ndarray]:
        """Episodes share a file, so frames are found by their time."""
        place, fps = self.entry.place(f"videos/{name}"), self.dataset.info.fps
        path = self.dataset.root / layout.VIDEO_PATH.format(video_key=name, **dict(place))
        with path.open("rb") as file, av.open(file, "r", format="mp4") as video:
            if not video.streams.video:
                raise InputError(f"{path} holds no video")
            video.seek(int(place.from_timestamp * av.time_base))
            wanted = 0
            for frame in video.decode(video=0):
                if round((frame.time - place.from_timestamp) * fps) == wanted:
                    _check_size(name, frame.width, frame.height)
                    yield frame.to_ndarray(format="rgb24")
                    wanted += 1
                if wanted == len(self):
                    return


def _check_size(name: str, width: int, height: int) -> None:
    if max(width, height) > MAX_IMAGE_SIDE:
        raise InputError(f"{name} is larger than the limit of {MAX_IMAGE_SIDE} pixels a side")
