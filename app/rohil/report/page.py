"""Putting the page together."""

import base64
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from rohil.progress import RECENT_EPISODES
from rohil.report import curves, tables
from rohil.report.frames import frame_sheets
from rohil.report.plots import Chart, draw
from rohil.report.pooling import Pool, pool_runs
from rohil.report.sources import find_sources
from rohil.report.stored import StoredRun, read_runs
from rohil.report.tables import Table
from rohil.report.videos import fit, reels_of
from rohil_workcell.errors import InputError
from rohil_workcell.files import write_atomically

MAX_PAGE_MB = 30


@dataclass(frozen=True)
class Content:
    tables: list[Table]
    drawings: list[tuple[Chart, bytes]]

    @classmethod
    def of(cls, rows: Iterable[Table] = (), charts: Iterable[Chart] = ()) -> "Content":
        return cls(list(rows), [(chart, draw(chart)) for chart in charts])

    def __bool__(self) -> bool:
        return bool(self.tables or self.drawings)


def check_page_name(out: Path) -> None:
    """The suffix also keeps the page from replacing anything that a run has recorded."""
    if out.suffix.lower() not in (".html", ".htm") or out.is_dir():
        raise InputError(f"{out}: --out must name a file that ends in .html")


def write_report(paths: Sequence[Path], out: Path) -> dict[str, Any]:
    check_page_name(out)
    runs = read_runs(paths)
    pools, sources = pool_runs(runs), find_sources(runs)
    sheets, frames_left_out = frame_sheets(runs, sources)
    reels, unplayable = reels_of(pools, sources)
    content = _content(runs, pools)

    def render(room_bytes: float) -> tuple[bytes, list[str]]:
        shown, videos_left_out = fit(reels, room_bytes)
        left_out = frames_left_out + unplayable + videos_left_out
        page = template("page").render(
            content=content, sheets=sheets, reels=shown, left_out=left_out, run_count=len(runs)
        )
        return page.encode(errors="replace"), left_out

    without_videos, _ = render(0)
    page, left_out = render(MAX_PAGE_MB * 1e6 - len(without_videos) - 1000)
    write_atomically(out, page)
    return {
        "report": str(out),
        "runs": len(runs),
        "evaluations": sum(len(score.parts) for pool in pools for score in pool.scores.values()),
        "megabytes": round(len(page) / 1e6, 2),
        "unevaluated": [f"{run.name}: {step[0]}; run `{step[1]}`" for run in runs if (step := tables.next_step(run))],
        "left_out": left_out,
        "comparison": _comparison(pools),
    }


def _content(runs: Sequence[StoredRun], pools: Sequence[Pool]) -> dict[str, Content]:
    return {
        "comparison": Content.of(tables.comparison_tables(pools)),
        "shift": Content.of(charts=curves.shift_charts(pools)),
        "lights": Content.of(tables.light_tables(pools)),
        "ablations": Content.of(tables.ablation_tables(pools), curves.alpha_charts(pools)),
        "learning": Content.of(charts=curves.learning_charts(runs)),
        "drift": Content.of(tables.drift_tables(runs), curves.drift_charts(runs)),
        "runs": Content.of(tables.run_tables(runs, pools)),
    }


def _comparison(pools: Sequence[Pool]) -> list[dict[str, Any]]:
    return [
        {"task": pool.task, "method": pool.method.label, "runs": [run.name for run in score.by_run()]}
        | {"robot": "real" if where.on_robot else "sim", "lighting": where.lighting or None, "shift": where.shift}
        | ({"elsewhere": where.elsewhere} if where.elsewhere else {})
        | score.figures
        for pool in pools
        for where, score in pool.scores.items()
    ]


@cache
def template(name: str) -> Template:
    loader = PackageLoader("rohil.report", ".")
    jinja = Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    jinja.filters["base64"] = lambda content: base64.b64encode(content).decode()
    constants = {"MAX_PAGE_MB": MAX_PAGE_MB, "RECENT_EPISODES": RECENT_EPISODES, "SCORE_COLUMNS": tables.SCORE_COLUMNS}
    return jinja.get_template(f"{name}.html.jinja", globals=constants)
