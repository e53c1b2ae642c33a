"""Recorded frames beside their relit twins."""

import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
from PIL import Image

from rohil.report.stored import StoredRun
from rohil.runs import Run
from rohil_policies.relight.store import RelitFrames
from rohil_workcell.errors import InputError

MAX_SHEETS, MAX_LIGHTS, SIDE_PIXELS = 12, 6, 128


@dataclass(frozen=True)
class Sheet:
    caption: str
    rows: dict[str, list[bytes]]
    """JPEGs of one moment: as recorded, and then under each light."""


def frame_sheets(runs: Sequence[StoredRun], sources: Mapping[StoredRun, Run | None]) -> tuple[list[Sheet], list[str]]:
    """One episode of each set of relit frames, and what was left out."""
    sets, sheets, left_out = dict[Path, tuple[str, Run]](), list[Sheet](), list[str]()
    for stored in runs:
        for path in sorted(stored.run.folder.relit.glob("[!.]*/")):
            sets[path.resolve()] = f"{stored.name}, set {path.name}", stored.run
    for stored in runs:
        if record := stored.finetuning:
            source = sources[stored]
            if source and (path := source.folder.relit / record.relit).is_dir():
                sets.setdefault(path.resolve(), (f"{source.path.resolve().name}, set {record.relit}", source))
            elif source:
                left_out.append(f"frames of {stored.name}: {source.path} no longer has the set {record.relit}")
            else:
                left_out.append(f"frames of {stored.name}: its source is no longer at {record.source}; give it too")
    for path, (caption, run) in sets.items():
        if len(sheets) == MAX_SHEETS:
            left_out.append(f"frames of {caption}: the page shows {MAX_SHEETS} sets at most")
            continue
        try:
            sheets.append(_sheet(caption, run, RelitFrames(path, list(run.task.cameras))))
        except InputError as error:
            left_out.append(f"frames of {caption}: {error}")
    return sheets, left_out


def _sheet(caption: str, run: Run, frames: RelitFrames) -> Sheet:
    episode = next((path for path in run.folder.episodes() if (frames.path / path.name).exists()), None)
    if not episode or not frames.cameras:
        raise InputError("no episode is relit yet")
    rows: dict[str, list[bytes]] = {}
    for observations in islice(frames.variants(episode), 1 + MAX_LIGHTS):
        for camera in frames.cameras:
            film = observations[camera]
            for step in sorted({0, len(film) // 2, len(film) - 1}):
                rows.setdefault(f"{camera}, step {step}", []).append(_jpeg(film[step]))
    return Sheet(f"{caption}, episode {int(episode.stem)}", rows)


def _jpeg(frame: np.ndarray) -> bytes:
    picture, buffer = Image.fromarray(frame), io.BytesIO()
    picture.thumbnail((SIDE_PIXELS, SIDE_PIXELS))
    picture.save(buffer, "JPEG", quality=85)
    return buffer.getvalue()
