"""`rohil relight`: which relighter, and the set of relit frames that it fills."""

import time
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from rohil.runs import Run
from rohil.session import Result
from rohil_policies.data.run import RunFolder
from rohil_policies.finetune.offline import Progress, tracked
from rohil_policies.relight.embedded import EmbeddedRelighter
from rohil_policies.relight.jitter import JitterRelighter
from rohil_policies.relight.maps import shrunk
from rohil_policies.relight.relighter import Relighter
from rohil_policies.relight.store import RelitFrames, in_parallel
from rohil_workcell.errors import InputError
from rohil_workcell.files import AnyCase, RelativePath, Section, WholeNumber, read_yaml, unknown, validate, write_yaml
from rohil_workcell.hdri import read_hdri
from rohil_workcell.task import Name

SETTINGS_FILE = "relighting.yaml"


class Relighting(Section):
    """How one set of relit frames is made. The set keeps it, so that later episodes are relit alike."""

    version: Annotated[Literal[1], WholeNumber] = 1
    relighter: Annotated[Literal["embedded", "jitter"], AnyCase] = "embedded"
    lights: int = Field(6, ge=4, le=32)
    hdris: tuple[RelativePath, ...] = Field((), max_length=1000)
    depth: bool = True

    def build(self, workspace: Path) -> Relighter:
        """`workspace` is the set's folder."""
        if self.relighter == "jitter":
            return JitterRelighter(self.lights)
        return EmbeddedRelighter(self.lights, [shrunk(read_hdri(path)) for path in self.hdris], self.depth)


class _Named(Section):
    name: Annotated[Name, AnyCase]


def relight(run: Run, settings: Relighting, name: str | None, progress: Progress) -> Result:
    """Relight the episodes that the set lacks."""
    started, name = time.monotonic(), validate(_Named, {"name": name or settings.relighter}, "options").name
    frames, count = fill(run.folder, list(run.task.cameras), settings, name, progress)
    return {"relit": str(frames.path), "frames": count, "seconds": round(time.monotonic() - started, 1)}


def fill(
    folder: RunFolder,
    cameras: Sequence[str],
    settings: Relighting,
    name: str,
    progress: Progress,
    episodes: Sequence[Path] | None = None,
) -> tuple[RelitFrames, int]:
    """The set, with all of `episodes` or of the folder's in it, and how many frames that added."""
    frames, episodes = RelitFrames(folder.relit / name, cameras), episodes or folder.episodes()
    if not cameras or not episodes:
        raise InputError(f"{folder.path}: it has no {'episodes' if cameras else 'cameras'}, so nothing to relight")
    with folder.locked(f"relit-{name}"):
        file, missing = frames.path / SETTINGS_FILE, frames.missing(episodes)
        if file.exists() and read_yaml(file, Relighting) != settings:
            raise InputError(f"{frames.path}: made with other options; give this set another --name, or delete that")
        if not missing:
            return frames, 0
        relighter = settings.build(frames.path)
        relighter.prepare(missing, cameras)
        write_yaml(file, settings)
        counts = in_parallel(lambda path: frames.add(path, relighter), missing)
        return frames, sum(tracked("relighting", counts, len(missing), progress))


def choose_set(folder: RunFolder, name: str | None) -> tuple[str, Relighting]:
    """The named set, or the only one, or with none a default that is still to be made."""
    sets = {path.parent.name: path for path in sorted(folder.relit.glob(f"*/{SETTINGS_FILE}"))}
    if name is None and len(sets) > 1:
        raise InputError(f"{folder.path}: it has several sets of relit frames; choose --relit {' or '.join(sets)}")
    name = (name or next(iter(sets), "embedded")).lower()
    if name in sets:
        return name, read_yaml(sets[name], Relighting)
    if name not in ("embedded", "jitter"):
        raise InputError(f"{folder.path}: {unknown('relit set', name, [*sets, 'embedded', 'jitter'])}")
    return name, Relighting.model_validate({"relighter": name})
