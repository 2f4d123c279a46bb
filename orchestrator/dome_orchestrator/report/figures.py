"""Figures for reports and papers, in one style. Labels are plain text and should carry units.

Each function returns a matplotlib ``Figure`` that pyplot never sees, so nothing needs closing.
To add to one, or to draw another kind, use ``with style():`` and ``new_axes``.
"""

import io
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.ticker import FuncFormatter, LogFormatter, LogLocator, MaxNLocator
from numpy.typing import ArrayLike

from dome_orchestrator.files.markup import legible
from dome_orchestrator.report.palette import COLOURS, GRID, INK

DASHES = ("-", "--", "-.", ":")
MARKERS = "os^DvPX*<"
RASTER_ABOVE = 3000
"""More points than this are drawn as pixels inside an SVG, which keeps it small."""

_STYLE: dict[Any, Any] = {
    "axes.axisbelow": True,
    "axes.edgecolor": "#8a94a0",
    "axes.formatter.useoffset": False,
    "axes.grid": True,
    "axes.labelcolor": INK,
    "axes.prop_cycle": f"cycler(color={list(COLOURS)})",
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 11,
    "font.size": 10,
    "grid.color": GRID,
    "image.cmap": "cividis",
    "legend.fontsize": 9,
    "legend.frameon": False,
    "lines.linewidth": 1.8,
    "svg.fonttype": "none",
    "svg.hashsalt": "dome",
    "text.color": INK,
    "text.parse_math": False,
}


@dataclass(frozen=True)
class Series:
    """A curve or a cloud of points. ``low`` and ``high`` bound its band or its error bars."""

    label: str
    x: ArrayLike
    y: ArrayLike
    low: ArrayLike | None = None
    high: ArrayLike | None = None
    dashed: bool = False
    colour: int | None = None
    """An index into the palette, to pair a fit with its data. Left out: the series' position."""


@contextmanager
def style() -> Iterator[None]:
    with mpl.rc_context(_STYLE), warnings.catch_warnings():
        # A name in a script that the font lacks is still right in the SVG.
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def new_axes(
    xlabel: str = "", ylabel: str = "", title: str = "", *, width: float = 6.4, polar: bool = False
) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(width, 4.8 if polar else 4.0), layout="constrained")
    axes = figure.add_subplot(polar=polar)
    axes.set(xlabel=xlabel, ylabel=ylabel, title=title)
    return figure, axes


def render(figure: Figure, kind: str) -> bytes:
    """The figure as an "svg" or a "png" file."""
    file = io.BytesIO()
    with style():
        for text in figure.findobj(Text):
            text.set_text(legible(text.get_text()))
        metadata = {"Date": None, "Creator": None} if kind == "svg" else {"Software": None}
        figure.savefig(file, format=kind, dpi=200, metadata=metadata)
    # Tick labels are made only as the figure is drawn.
    return legible(file.getvalue().decode()).encode() if kind == "svg" else file.getvalue()


@style()
def box_plot(
    groups: Mapping[str, ArrayLike],
    ylabel: str,
    *,
    xlabel: str = "",
    title: str = "",
    log: bool = False,
    marks: Mapping[str, float] | None = None,
    marks_label: str = "paper",
) -> Figure:
    """One box for each group. ``marks`` puts a reference value beside some of them."""
    figure, axes = new_axes(xlabel, ylabel, title, width=min(14, max(6.4, 0.55 * len(groups))))
    samples = [np.asarray(values, dtype=float).ravel() for values in groups.values()]
    drawn = axes.boxplot(
        [values[np.isfinite(values)] for values in samples],
        patch_artist=True,
        widths=0.55,
        medianprops={"color": INK, "linewidth": 1.8},
        flierprops={"markersize": 3, "markeredgecolor": "#6b7683"},
    )
    for index, box in enumerate(drawn["boxes"]):
        box.set(facecolor=(_colour(index), 0.4), edgecolor=_colour(index))
    _name_ticks(axes, list(groups), first=1)
    axes.grid(axis="x", visible=False)
    if marked := [(i + 1, marks[name]) for i, name in enumerate(groups) if marks and name in marks]:
        across, values = zip(*marked, strict=True)
        handles = axes.plot(across, values, "D", color=INK, markerfacecolor="white", zorder=5)
        axes.legend(handles, [marks_label])
    _scale(axes, False, log)
    return figure


@style()
def lines(
    series: Sequence[Series],
    xlabel: str,
    ylabel: str,
    *,
    title: str = "",
    logx: bool = False,
    logy: bool = False,
    shaded: Sequence[tuple[float, float]] = (),
) -> Figure:
    """Curves with their bands. ``shaded`` greys out spans of x."""
    figure, axes = new_axes(xlabel, ylabel, title)
    handles = [_curve(axes, one, index, markers=True) for index, one in enumerate(series)]
    for start, end in shaded:
        axes.axvspan(start, end, color=INK, alpha=0.08, linewidth=0)
    _legend(figure, handles, series)
    _scale(axes, logx, logy)
    return figure


@style()
def scatter(
    clouds: Sequence[Series],
    xlabel: str,
    ylabel: str,
    *,
    curves: Sequence[Series] = (),
    title: str = "",
    logx: bool = False,
    logy: bool = False,
) -> Figure:
    """Points with ``curves`` over them, such as data collapsed onto one variable, and its fit."""
    figure, axes = new_axes(xlabel, ylabel, title)
    handles: list[Any] = []
    for index, cloud in enumerate(clouds):
        colour, count = _colour(index, cloud), np.size(cloud.x)
        if cloud.low is not None and cloud.high is not None:
            axes.vlines(cloud.x, cloud.low, cloud.high, color=colour, alpha=0.4, linewidth=1)
        handles += axes.plot(
            cloud.x,
            cloud.y,
            MARKERS[index % len(MARKERS)],
            color=colour,
            alpha=0.8 if count < 100 else 0.5,
            markersize=6 if count < 100 else 4,
            markeredgewidth=0,
            rasterized=count > RASTER_ABOVE,
        )
    handles += [_curve(axes, one, len(clouds) + i, markers=False) for i, one in enumerate(curves)]
    _legend(figure, handles, [*clouds, *curves])
    _scale(axes, logx, logy)
    return figure


@style()
def heat_map(
    values: ArrayLike,
    columns: Sequence[object],
    rows: Sequence[object],
    xlabel: str,
    ylabel: str,
    label: str,
    *,
    title: str = "",
    log: bool = False,
) -> Figure:
    """``values[row][column]``, with the first row at the bottom. NaN is left blank."""
    figure, axes = new_axes(xlabel, ylabel, title)
    grid = np.ma.masked_invalid(np.asarray(values, dtype=float))
    log = log and grid.count() > 0 and grid.min() > 0
    image = axes.imshow(grid, origin="lower", aspect="auto", norm="log" if log else None)
    bar = figure.colorbar(image, label=label)
    if log:
        _plain_log_labels(bar.ax.yaxis)
    axes.grid(visible=False)
    _name_ticks(axes, columns)
    every = len(rows) // 20 + 1
    axes.set_yticks(range(0, len(rows), every), [_text(row) for row in rows[::every]])
    if max(grid.shape) <= 12:
        shades = np.asarray(image.norm(grid))
        for row, column in np.argwhere(~np.ma.getmaskarray(grid)):
            value, ink = grid[row, column], "white" if shades[row, column] < 0.55 else "black"
            axes.text(column, row, _text(value), ha="center", va="center", color=ink, size=8)
    return figure


@style()
def polar(spokes: Sequence[str], series: Mapping[str, ArrayLike], *, title: str = "") -> Figure:
    """A closed line for each series, with a value on each spoke. A dark ring marks zero."""
    figure, axes = new_axes(title=title, polar=True)
    angles = np.linspace(0, 2 * np.pi, len(spokes) + 1)
    closed = [
        Series(label, angles, np.resize(np.asarray(values, dtype=float), len(angles)))
        for label, values in series.items()
    ]
    handles = [_curve(axes, one, index, markers=True) for index, one in enumerate(closed)]
    axes.plot(np.linspace(0, 2 * np.pi, 181), np.zeros(181), color=INK, linewidth=0.8)
    everything = np.concatenate([[0.0], *(np.asarray(one.y) for one in closed)])
    low, high = np.nanmin(everything), np.nanmax(everything)
    margin = 0.15 * (high - low) or 1.0
    axes.set_xticks(angles[:-1], [legible(spoke) for spoke in spokes])
    axes.set_yticks(MaxNLocator(5).tick_values(low, high))
    axes.set_ylim(low - 2 * margin, high + margin)
    axes.tick_params(axis="y", labelsize=8)
    axes.tick_params(axis="x", pad=8)
    _legend(figure, handles, closed)
    return figure


def _colour(index: int, series: Series | None = None) -> str:
    chosen = index if series is None or series.colour is None else series.colour
    return COLOURS[chosen % len(COLOURS)]


def _curve(axes: Axes, series: Series, index: int, markers: bool) -> Any:
    colour = _colour(index, series)
    if series.low is not None and series.high is not None:
        axes.fill_between(series.x, series.low, series.high, color=colour, alpha=0.18, linewidth=0)
    lap = 0 if series.colour is not None else index // len(COLOURS)
    return axes.plot(
        series.x,
        series.y,
        color=colour,
        linestyle="--" if series.dashed else DASHES[lap % len(DASHES)],
        marker=MARKERS[index % len(MARKERS)] if markers and np.size(series.x) <= 25 else "",
        markersize=4.5,
    )[0]


def _legend(figure: Figure, handles: Sequence[Any], series: Sequence[Series]) -> None:
    named = [(handle, one.label) for handle, one in zip(handles, series, strict=True) if one.label]
    if named:
        # Matplotlib hides a label that starts with an underscore.
        labels = [f"\u200b{label}" if label[0] == "_" else label for _, label in named]
        columns = max(1, min(5, 70 // (max(map(len, labels)) + 6)))
        figure.legend([h for h, _ in named], labels, loc="outside lower center", ncols=columns)


def _scale(axes: Axes, logx: bool, logy: bool) -> None:
    """A log scale needs something positive to show."""
    if logx and axes.dataLim.x1 > 0:
        axes.set_xscale("log")
        _plain_log_labels(axes.xaxis)
    if logy and axes.dataLim.y1 > 0:
        axes.set_yscale("log")
        _plain_log_labels(axes.yaxis)


def _plain_log_labels(axis: Any) -> None:
    low, high = axis.get_view_interval()
    plain = FuncFormatter(lambda value, _: f"{value:g}")
    if high < 200 * low:
        axis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axis.set_major_formatter(plain)
    axis.set_minor_formatter(plain if high < 4 * low else LogFormatter(labelOnlyBase=True))


def _name_ticks(axes: Axes, names: Sequence[object], first: int = 0) -> None:
    every = len(names) // 30 + 1
    labels = [_text(name) for name in names[::every]]
    crowded = max(map(len, labels), default=0) * len(labels) > 60
    slant = {"rotation": 35, "ha": "right", "rotation_mode": "anchor"} if crowded else {}
    axes.set_xticks(range(first, first + len(names), every), labels, minor=False, **slant)


def _text(value: object) -> str:
    if not isinstance(value, float):
        return legible(str(value))
    return f"{value:,.0f}" if 1e3 <= abs(value) < 1e6 else f"{value:.3g}"
