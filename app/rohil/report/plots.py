"""Drawing a chart. The page sets its title and legend, so no name of a user's passes through matplotlib."""

import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import cycle, product
from math import nan
from typing import NamedTuple

from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.colors import TABLEAU_COLORS
from matplotlib.figure import Figure

MARKERS = {"o": "●", "s": "■", "^": "▲", "D": "◆", "v": "▼"}
MARKERS_PER_CURVE = 12
SHARE_LIMITS = (-0.03, 1.03)
STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "rohil",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "grid.color": "#e6e6e6",
}


class Point(NamedTuple):
    y: float
    low: float = nan
    high: float = nan


class Look(NamedTuple):
    color: str
    marker: str

    @property
    def symbol(self) -> str:
        return MARKERS[self.marker]


@dataclass(frozen=True)
class Panel:
    quantity: str
    is_share: bool = False


@dataclass(frozen=True)
class Curve:
    label: str
    x: Sequence[float]
    points: Sequence[Sequence[Point]]
    """At each x, one for each panel."""


@dataclass(frozen=True)
class Chart:
    caption: str
    x_quantity: str
    panels: Sequence[Panel]
    curves: Sequence[Curve]
    x_is_share: bool = False

    def legend(self) -> Iterator[tuple[Curve, Look]]:
        looks = (Look(str(color), marker) for marker, color in product(MARKERS, TABLEAU_COLORS.values()))
        return zip(self.curves, cycle(looks))


def draw(chart: Chart) -> bytes:
    """As SVG, with the panels side by side."""
    with style.context(["default", STYLE]):
        figure, svg = Figure((5 * len(chart.panels), 3)), io.BytesIO()
        figure.subplots_adjust(left=0.07, right=0.98, bottom=0.16, top=0.97)
        for index in range(len(chart.panels)):
            _draw_panel(figure.add_subplot(1, len(chart.panels), index + 1), chart, index)
        figure.savefig(svg, format="svg", metadata={"Date": None})
    return svg.getvalue()


def _draw_panel(axes: Axes, chart: Chart, index: int) -> None:
    panel = chart.panels[index]
    axes.update_datalim([(0, 0)])
    for curve, (color, marker) in chart.legend():
        y, low, high = zip(*(points[index] for points in curve.points), strict=True)
        axes.plot(curve.x, y, color=color, marker=marker, markersize=4, markevery=len(y) // MARKERS_PER_CURVE + 1)
        if chart.x_is_share and panel.is_share:
            axes.vlines(curve.x, low, high, color, alpha=0.4)
    axes.set(xlabel=chart.x_quantity, ylabel=panel.quantity)
    if panel.is_share:
        axes.set_ylim(SHARE_LIMITS)
    if chart.x_is_share:
        axes.set_xlim(SHARE_LIMITS)
