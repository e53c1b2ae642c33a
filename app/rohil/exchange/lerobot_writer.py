"""A run as a LeRobot dataset v3. Frames are PNGs in the tables, so nothing is lost."""

import io
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from rohil.exchange import lerobot_layout as layout
from rohil.runs import Run
from rohil_policies.data.episode import Episode
from rohil_policies.data.tensors import Arrays, nest, write_arrays
from rohil_workcell.files import write_atomically
from rohil_workcell.task import Task

FILES_PER_CHUNK = 1000
QUANTILES = (1, 10, 50, 90, 99)
PIXELS_SAMPLED_PER_FRAME = 64


def write_dataset(root: Path, run: Run, episodes: Iterable[Episode]) -> None:
    task, sentence = run.task, run.task.name.replace("_", " ")
    Run(root / layout.SIDE_FOLDER, run.settings, task, run.bench).create()
    rows, samples, frames = list[dict[str, Any]](), list[Arrays](), 0
    for index, episode in enumerate(episodes):
        columns = _columns(episode, task, index, frames)
        chunk, file = divmod(index, FILES_PER_CHUNK)
        table = pa.table({name: _to_arrow(values) for name, values in columns.items()})
        _write_table(root / layout.DATA_PATH.format(chunk_index=chunk, file_index=file), table)
        last = {name: array[-1:] for name, array in episode.observations.items()}
        write_arrays(layout.side_file(root, index), nest("last", last) | nest("record", episode.record), "extras")
        samples.append({name: _sample(values) for name, values in columns.items()})
        stats = _statistics(samples[-1:], len(episode))
        rows.append(
            {"episode_index": index, "tasks": [sentence], "length": len(episode)}
            | {"data/chunk_index": chunk, "data/file_index": file}
            | {"dataset_from_index": frames, "dataset_to_index": frames + len(episode)}
            | {f"stats/{name}/{kind}": value for name in stats for kind, value in stats[name].items()}
            | {"meta/episodes/chunk_index": 0, "meta/episodes/file_index": 0}
        )
        frames += len(episode)
    _write_table(root / "meta/episodes/chunk-000/file-000.parquet", pa.Table.from_pylist(rows))
    _write_table(root / "meta/tasks.parquet", _tasks_table(sentence))
    info = {
        "codebase_version": layout.VERSION,
        "robot_type": "panda",
        "fps": task.control_hz,
        "total_episodes": len(rows),
        "total_frames": frames,
        "total_tasks": 1,
        "chunks_size": FILES_PER_CHUNK,
        "splits": {"train": f"0:{len(rows)}"},
        "data_path": layout.DATA_PATH,
        "video_path": None,
        "features": {name: _feature(name, values, task) for name, values in columns.items()},
    }
    for path, content in ((layout.INFO, info), ("meta/stats.json", _statistics(samples, frames))):
        write_atomically(root / path, json.dumps(content, indent=2).encode())


def _columns(episode: Episode, task: Task, index: int, first_frame: int) -> Arrays:
    """A row holds an observation, the action taken on it, and under `next` what came of that."""
    steps = np.arange(len(episode))
    return {
        layout.STATE: episode.observations["state"][:-1],
        **{layout.IMAGES + name: episode.observations[name][:-1] for name in task.cameras},
        **{feature: getattr(episode, label) for label, feature in layout.LABELS.items()},
        "next.done": episode.terminated | episode.truncated,
        "is_demonstration": np.full(len(episode), episode.demonstration),
        "timestamp": np.float32(steps / task.control_hz),
        "frame_index": steps,
        "episode_index": np.full_like(steps, index),
        "index": first_frame + steps,
        "task_index": np.zeros_like(steps),
    }


def _is_film(values: np.ndarray) -> bool:
    return values.ndim == 4


def _feature(name: str, values: np.ndarray, task: Task) -> dict[str, Any]:
    if _is_film(values):
        return {"dtype": "image", "shape": values.shape[1:], "names": ["height", "width", "channels"]}
    names = layout.STATE_NAMES if name == layout.STATE else layout.action_names(task) if values.ndim == 2 else None
    return {"dtype": str(values.dtype), "shape": values.shape[1:] or [1], "names": names}


def _to_arrow(values: np.ndarray) -> pa.Array:
    if _is_film(values):
        image = pa.struct({"bytes": pa.binary(), "path": pa.string()})
        return pa.array([{"bytes": _png(frame)} for frame in values], image)
    return pa.FixedSizeListArray.from_arrays(values.ravel(), values.shape[1]) if values.ndim == 2 else pa.array(values)


def _png(frame: np.ndarray) -> bytes:
    """OpenCV's encoder takes a third of the time of Pillow's quickest, and its files are no larger."""
    return cv2.imencode(".png", cv2.cvtColor(frame, cv2.COLOR_RGB2BGR))[1].tobytes()


def _sample(values: np.ndarray) -> np.ndarray:
    """Rows to take statistics over. LeRobot keeps an image's by channel, from 0 to 1, as 3 × 1 × 1."""
    if not _is_film(values):
        return np.nan_to_num(values.reshape(len(values), -1).astype(float))
    pixels = np.random.default_rng(0).choice(values.reshape(-1, 3, 1, 1), PIXELS_SAMPLED_PER_FRAME * len(values))
    return pixels / 255


def _statistics(samples: list[Arrays], frames: int) -> dict[str, dict[str, Any]]:
    stats = {}
    for name in samples[0]:
        rows = np.concatenate([sample[name] for sample in samples])
        found = {"min": rows.min(0), "max": rows.max(0), "mean": rows.mean(0), "std": rows.std(0)}
        found |= zip((f"q{q:02d}" for q in QUANTILES), np.percentile(rows, QUANTILES, axis=0), strict=True)
        stats[name] = {kind: value.tolist() for kind, value in found.items()} | {"count": [frames]}
    return stats


def _tasks_table(sentence: str) -> pa.Table:
    """LeRobot reads it with pandas, and takes the sentence from the index."""
    index = {"name": "task", "field_name": "task", "pandas_type": "unicode", "numpy_type": "object", "metadata": None}
    pandas = json.dumps({"index_columns": ["task"], "column_indexes": [], "columns": [index]})
    return pa.table({"task_index": [0], "task": [sentence]}, metadata={"pandas": pandas})


def _write_table(path: Path, table: pa.Table) -> None:
    file = io.BytesIO()
    pq.write_table(table, file)
    write_atomically(path, file.getvalue())
