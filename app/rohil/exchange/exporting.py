"""Reading a run's episodes with every check, and writing them in another format."""

from collections.abc import Iterator
from pathlib import Path

from rohil.exchange.bag import write_bag
from rohil.exchange.checking import Survey, blaming
from rohil.exchange.lerobot_writer import write_dataset
from rohil.progress import progress
from rohil.runs import Run
from rohil.staging import staged
from rohil_policies.data.episode import Episode
from rohil_policies.data.tensors import read_arrays
from rohil_workcell.errors import InputError
from rohil_workcell.files import unknown

WRITERS = {"lerobot": write_dataset, "mcap": write_bag}


def _checked_episodes(paths: list[Path], survey: Survey) -> Iterator[Episode]:
    with progress("episodes", len(paths)) as show:
        for path in paths:
            episode = Episode.read(path)
            with blaming(path):
                survey.add(episode)
            yield episode
            show(survey.episodes, "")


def check_run(path: Path) -> dict[str, object]:
    """Stops at the first file that is damaged or does not fit the task."""
    run = Run.open(path)
    survey, checkpoints = Survey(run.task), run.folder.checkpoints()
    for _ in _checked_episodes(run.folder.recorded(), survey):
        pass
    for checkpoint in checkpoints:
        read_arrays(checkpoint, "checkpoint")
    for file, kind in ((run.folder.features, "features"), (run.folder.learner, "learner")):
        if file.exists():
            read_arrays(file, kind)
    return survey.summary() | {"checkpoints": len(checkpoints)}


def export_run(path: Path, format_name: str, out: Path) -> dict[str, object]:
    write = WRITERS.get(format_name.lower())
    if write is None:
        raise InputError(unknown("format", format_name, WRITERS))
    run = Run.open(path)
    if not run.folder.episodes():
        raise InputError(f"{path}: no episodes yet; record some first")
    if write is write_bag and out.is_dir():
        raise InputError(f"{out}: a folder; name a file, such as {out / 'run.mcap'}")
    survey = Survey(run.task)
    with staged(out) as draft:
        write(draft, run, _checked_episodes(run.folder.episodes(), survey))
    return {"out": str(out), "episodes": survey.episodes, "steps": survey.steps}
