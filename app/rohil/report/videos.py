"""The films of the evaluations, each hardened policy's beside its source's, as far as there is room."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from rohil.report.methods import grouped
from rohil.report.pooling import Measured, Pool
from rohil.report.stored import StoredRun
from rohil.report.tables import count
from rohil.runs import Run

BASE64_GROWTH = 4 / 3
MARKUP_BYTES_PER_CHARACTER, MARKUP_BYTES = 6, 500
"""Upper bounds: escaping makes one character at most six."""


@dataclass(frozen=True)
class Clip:
    path: Path
    title: str
    note: str


@dataclass(frozen=True)
class Reel:
    """Clips of one task under one condition."""

    caption: str
    clips: list[Clip]
    compares: bool
    """Whether the first is of a source, and the rest of policies fine-tuned from it."""


def reels_of(pools: Sequence[Pool], sources: Mapping[StoredRun, Run | None]) -> tuple[list[Reel], list[str]]:
    """One clip for each run and condition, and what was left out. Comparisons come first, and shifted light."""
    labels = {run: pool.method.label for pool in pools for run in pool.runs}
    filmed = [part for pool in pools for score in pool.scores.values() for part in score.parts if _film(part).is_file()]
    playable = grouped(filmed, lambda part: _is_mp4(_film(part)))
    left_out = [f"video {_film(part)}: not an MP4 file" for part in playable.get(False, [])]
    reels, under = [], grouped(playable.get(True, []), lambda part: (part.run.run.task.name, part.evaluation.condition))
    for task, condition in sorted(under, key=lambda key: (not key[1].lighting, key)):
        takes = grouped(under[task, condition], lambda part: part.run)
        families = [[run, *(other for other in takes if sources.get(other) is run.run)] for run in takes]
        families = [family for family in families if len(family) > 1]
        alone = [run for run in takes if not any(run in family for family in families)]
        for runs in filter(None, [*families, alone]):
            clips = [_clip(part, labels[part.run]) for part in _with_the_same_starts([takes[run] for run in runs])]
            caption = f"{task}, {condition}" + ("" if runs is alone else ": before and after fine-tuning")
            reels.append(Reel(caption, clips, compares=runs is not alone))
    return sorted(reels, key=lambda reel: not reel.compares), left_out


def fit(reels: Sequence[Reel], room_bytes: float) -> tuple[list[Reel], list[str]]:
    """What fits, and what was left out. Every reel gets its first clip, or its first pair, before any gets more."""
    turns = []
    for reel in reels:
        first = 1 + reel.compares
        batches = [reel.clips[:first], *([clip] for clip in reel.clips[first:])]
        turns += [(turn, reel, batch) for turn, batch in enumerate(batches)]
    kept: dict[int, list[Clip]] = {}
    for _, reel, batch in sorted(turns, key=lambda turn: turn[0]):
        if (cost := sum(_page_bytes(clip, reel) for clip in batch)) <= room_bytes:
            room_bytes -= cost
            kept.setdefault(id(reel), []).extend(batch)
    shown = [replace(reel, clips=kept[id(reel)]) for reel in reels if id(reel) in kept]
    dropped = [clip for reel in reels for clip in reel.clips if clip not in kept.get(id(reel), [])]
    return shown, [f"video {clip.path}: no room on the page" for clip in dropped]


def _film(part: Measured) -> Path:
    return part.evaluation.path.with_suffix(".mp4")


def _is_mp4(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(8).endswith(b"ftyp")


def _with_the_same_starts(takes: Sequence[Sequence[Measured]]) -> list[Measured]:
    """One of each run's evaluations: that with the seed that most of the runs share."""
    seeds = [part.evaluation.seed for parts in takes for part in parts]
    return [
        max(parts, key=lambda part: (seeds.count(part.evaluation.seed), part.evaluation.seed or 0)) for parts in takes
    ]


def _clip(part: Measured, label: str) -> Clip:
    run, evaluation = part
    seed = "" if evaluation.seed is None else f" with seed {evaluation.seed}"
    return Clip(_film(part), label, f"{run.name}: {count(evaluation.record.trials)}{seed}")


def _page_bytes(clip: Clip, reel: Reel) -> float:
    characters = len(clip.title + clip.note + reel.caption)
    return clip.path.stat().st_size * BASE64_GROWTH + characters * MARKUP_BYTES_PER_CHARACTER + MARKUP_BYTES
