"""`rohil relight`: which relighter, and the set of relit frames that it fills."""

import shlex
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

import torch
from pydantic import Field

from rohil.progress import console
from rohil.runs import Run, check_unused
from rohil.session import Result
from rohil.staging import staged
from rohil_policies.compute import CPU
from rohil_policies.data.run import RunFolder
from rohil_policies.relight.cosmos import Cosmos, CosmosRelighter
from rohil_policies.relight.embedded import EmbeddedRelighter
from rohil_policies.relight.folder import FolderRelighter
from rohil_policies.relight.images import write_images
from rohil_policies.relight.jitter import JitterRelighter
from rohil_policies.relight.maps import shrunk
from rohil_policies.relight.relighter import Relighter
from rohil_policies.relight.store import RelitFrames
from rohil_policies.work import Progress, threads, tracked
from rohil_workcell.errors import InputError
from rohil_workcell.files import AnyCase, RelativePath, Section, WholeNumber, read_yaml, unknown, validate, write_yaml
from rohil_workcell.hdri import read_hdri
from rohil_workcell.task import Name

SETTINGS_FILE = "relighting.yaml"
MIN_LIGHTS, MAX_LIGHTS = 4, 32

RelighterName = Annotated[Literal["embedded", "jitter", "folder", "cosmos"], AnyCase]
Outside = Cosmos | Sequence[Path] | None
"""A program to run, or a folder of frames for each light. It is never stored: a run may come from someone else."""


class Relighting(Section):
    """How one set of relit frames is made. The set keeps it, so that later episodes are relit alike."""

    version: Annotated[Literal[1], WholeNumber] = 1
    relighter: RelighterName = "embedded"
    lights: int = Field(4, ge=MIN_LIGHTS, le=MAX_LIGHTS)
    hdris: tuple[RelativePath, ...] = Field((), max_length=1000)
    depth: bool = True


class _Named(Section):
    name: Annotated[Name, AnyCase]


def relight(
    run: Run,
    settings: Relighting,
    name: str | None,
    progress: Progress,
    outside: Outside = None,
    device: torch.device = CPU,
) -> Result:
    """Relight the episodes that the set lacks, of the run and of its classifier. Both are checked first."""
    started, name = time.monotonic(), validate(_Named, {"name": name or settings.relighter}, "options").name
    with ExitStack() as stack:
        jobs = []
        for part, folder in _recordings(run).items():
            own = [light / part for light in outside] if isinstance(outside, Sequence) else outside
            prepared = _prepared(folder, list(run.task.cameras), settings, name, progress, device, own)
            jobs.append(stack.enter_context(prepared))
        count = sum(store() for store in jobs)
    return {"relit": str(run.folder.relit / name), "frames": count, "seconds": round(time.monotonic() - started, 1)}


def export(run: Run, out: Path, progress: Progress) -> Result:
    """Write the recorded frames out, for another tool to relight."""
    started, cameras, count = time.monotonic(), list(run.task.cameras), 0
    _check_filmed(run.folder, cameras, run.folder.episodes())
    check_unused(out, "new")
    with staged(out) as draft:
        episodes = [(path, part) for part, folder in _recordings(run).items() for path in folder.episodes()]
        for path, part in tracked("exporting", episodes, len(episodes), progress):
            count += write_images(path, cameras, draft / part)
    return {"out": str(out), "frames": count, "seconds": round(time.monotonic() - started, 1)}


def fill(
    folder: RunFolder,
    cameras: Sequence[str],
    settings: Relighting,
    name: str,
    progress: Progress,
    episodes: Sequence[Path] | None = None,
    device: torch.device = CPU,
) -> tuple[RelitFrames, int]:
    """The set, with all of `episodes` or of the folder's in it, and how many frames that added."""
    with _prepared(folder, cameras, settings, name, progress, device, episodes=episodes) as store:
        return RelitFrames(folder.relit / name, cameras), store()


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


def _recordings(run: Run) -> dict[str, RunFolder]:
    """By subfolder of an export. A classifier numbers its episodes as the run does, so they are kept apart."""
    path = run.task.reward.classifier_in_use
    if path and path.resolve() != run.path.resolve() and RunFolder(path).episodes():
        return {"": run.folder, "classifier": RunFolder(path)}
    return {"": run.folder}


def _check_filmed(folder: RunFolder, cameras: Sequence[str], episodes: Sequence[Path]) -> None:
    if not cameras or not episodes:
        raise InputError(f"{folder.path}: it has no {'episodes' if cameras else 'cameras'}, so nothing to relight")


@contextmanager
def _prepared(
    folder: RunFolder,
    cameras: Sequence[str],
    settings: Relighting,
    name: str,
    progress: Progress,
    device: torch.device,
    outside: Outside = None,
    episodes: Sequence[Path] | None = None,
) -> Iterator[Callable[[], int]]:
    """Locks the set and checks all input. Calling what it yields stores the frames, and counts them."""
    frames, episodes = RelitFrames(folder.relit / name, cameras), episodes or folder.episodes()
    _check_filmed(folder, cameras, episodes)
    file, missing = frames.path / SETTINGS_FILE, frames.missing(episodes)
    # Any number of fine-tunings may read a set that is whole.
    with RunFolder(folder.relit).locked(name) if missing else nullcontext():
        if file.exists() and read_yaml(file, Relighting) != settings:
            raise InputError(
                f"{frames.path}: made with other options; delete it, or make another set with `rohil relight --name`"
            )
        if settings.relighter == "folder" and outside and (kept := len(episodes) - len(missing)):
            console.print(f"{frames.path}: keeping the {kept} episodes that it has; to replace them, delete it first")
        if not missing:
            yield lambda: 0
            return
        relighter = _build(settings, outside, folder, frames.path, device)
        relighter.prepare(missing, cameras)
        if isinstance(relighter, FolderRelighter):
            for path in tracked("checking", missing, len(missing), progress):
                relighter.check(path, cameras)
        yield partial(_store, frames, settings, relighter, missing, progress)


def _build(
    settings: Relighting, outside: Outside, folder: RunFolder, workspace: Path, device: torch.device
) -> Relighter:
    match settings.relighter, outside:
        case "embedded", _:
            maps = [shrunk(read_hdri(path)) for path in settings.hdris]
            return EmbeddedRelighter(settings.lights, maps, settings.depth, device)
        case "jitter", _:
            return JitterRelighter(settings.lights)
        case "folder", [*lights]:
            return FolderRelighter(lights, folder.recorded())
        case "cosmos", Cosmos() as cosmos:
            return CosmosRelighter(cosmos, workspace)
    command = f"rohil relight {shlex.quote(str(folder.path)) if Run.exists(folder.path) else 'RUN'}"
    named = f"--name {shlex.quote(workspace.name)}"
    remedy = {
        "folder": f"`{command} --export DIR`, your tool, and `{command} --frames RELIT {named}`",
        "cosmos": f"`{command} --relighter cosmos --cosmos CHECKOUT --cosmos-python PATH {named}`",
    }
    raise InputError(f"{workspace}: not all episodes are relit; complete it with {remedy[settings.relighter]}")


def _store(
    frames: RelitFrames, settings: Relighting, relighter: Relighter, missing: list[Path], progress: Progress
) -> int:
    write_yaml(frames.path / SETTINGS_FILE, settings)
    batches = relighter.rendered(frames.cameras) if isinstance(relighter, CosmosRelighter) else [missing]
    with threads() as pool:
        counts = (count for batch in batches for count in pool.map(lambda path: frames.add(path, relighter), batch))
        return sum(tracked("relighting", counts, len(missing), progress))
