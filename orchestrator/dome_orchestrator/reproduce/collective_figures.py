"""The drawings that the second paper's Figs. 2 to 9 share."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter

from dome_orchestrator.analysis import curves
from dome_orchestrator.analysis.arrays import Floats, Indices
from dome_orchestrator.analysis.data import Dataset, logs_of
from dome_orchestrator.report.figures import style
from dome_orchestrator.report.palette import COLOURS, INK
from dome_orchestrator.reproduce.collective import PaperFit

ROBOTS, TARGETS, RADIUS = "swarm.robots", "search.targets", "search.radius"


def nearest(data: Dataset, wanted: dict[str, float]) -> Indices:
    """The configurations nearest to these inputs. A first look has a coarser grid."""
    distance = sum(np.abs(np.log(data.inputs[key] / value)) for key, value in wanted.items())
    return np.flatnonzero(distance == np.min(distance))


@style()
def curve_panels(fit: PaperFit, predicted: bool) -> Figure:
    """Measured curves with their own fits and, if ``predicted``, the joint fit."""
    data = fit.data
    figure = Figure(figsize=(6.4, 4.6), layout="constrained")
    panels = figure.subplots(2, 3, sharex=True, sharey=True)
    single, joint = curves.values_of(fit.curve, fit.singles, data), fit.law.at(data)
    for row, robots in zip(panels, (30, 60), strict=True):
        for axes, targets in zip(row, (30, 60, 100), strict=True):
            shown = data.owners == nearest(data, {ROBOTS: robots, TARGETS: targets, RADIUS: 5})[0]
            times = data.times[shown]
            axes.plot(times, data.values[shown], ".", color=INK, markersize=2.5, label="measured")
            axes.plot(times, single[shown], color=COLOURS[1], label=f"{fit.curve} fit")
            if predicted:
                axes.plot(times, joint[shown], "--", color=COLOURS[0], label="from the group")
            axes.set_title(f"{robots} robots, {targets} targets", size=9)
        row[0].set_ylabel(data.response.label)
    panels[1, 1].set_xlabel("Time (s)")
    figure.legend(*panels[0, 0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
    return figure


def targets_per_robot(fit: PaperFit) -> Floats:
    """The logarithm of Pi, scaled so that targets and their density have exponent 1 together."""
    group = fit.law.groups[0]
    return np.asarray((fit.data.logs - fit.law.centre) @ group / (group[1] + group[4]))


def unexplained(values: Floats, by: Floats) -> float:
    """The share of the values' absolute deviation that is left within tenths of ``by``."""
    parts = [values[part] for part in np.array_split(np.argsort(by, kind="stable"), 10)]
    within = np.concatenate([part - np.median(part) for part in parts])
    return float(np.abs(within).mean() / np.abs(values - np.median(values)).mean())


@style()
def parameter_panels(fit: PaperFit, against_group: bool) -> Figure:
    """Each single fit's parameters, against the number of targets or against Pi."""
    figure = Figure(figsize=(6.4, 2.8), layout="constrained")
    across = np.exp(targets_per_robot(fit)) if against_group else fit.data.inputs[TARGETS]
    singles = curves.in_paper_symbols(fit.curve, fit.singles)
    joint = curves.in_paper_symbols(fit.curve, fit.law.parameters(fit.data.logs))
    order = np.argsort(across)
    for axes, symbol in zip(figure.subplots(1, 3), singles, strict=True):
        axes.plot(across, singles[symbol], ".", color=COLOURS[0], alpha=0.5, markersize=4)
        if against_group:
            axes.plot(across[order], joint[symbol][order], color=COLOURS[1])
            axes.set_xscale("log")
            axes.xaxis.set_major_formatter("{x:g}")
            axes.xaxis.set_minor_formatter(NullFormatter())
        unit = "1/s" if symbol in "bk" else fit.data.response.unit
        axes.set(xlabel="Π" if against_group else "Targets", ylabel=f"{symbol} ({unit})")
    return figure


@style()
def surface(fit: PaperFit) -> tuple[Figure, float, float]:
    """The joint fit over time and targets, the team size shown, and the RMS error there."""
    data = fit.data.take(nearest(fit.data, {ROBOTS: 50, RADIUS: 5}))
    targets, times = np.linspace(10, 100, 31), np.linspace(0, data.times.max(), 41)
    inputs = {key: column[:1] for key, column in data.inputs.items()} | {TARGETS: targets}
    owners, moments = np.meshgrid(np.arange(len(targets)), times)
    heights = fit.law.predict(logs_of(data.variables, inputs), owners.ravel(), moments.ravel())
    figure = Figure(figsize=(6.4, 4.8))
    axes = figure.add_subplot(projection="3d", computed_zorder=False)
    axes.plot_surface(
        moments, targets[owners], heights.reshape(owners.shape), cmap="cividis", alpha=0.45, lw=0
    )
    predicted = fit.law.at(data)
    for index, count in enumerate(data.inputs[TARGETS]):
        shown = data.owners == index
        across = data.times[shown], np.full(shown.sum(), count)
        measured = axes.plot(*across, data.values[shown], color=COLOURS[0], linewidth=1)
        fitted = axes.plot(*across, predicted[shown], color=INK, linewidth=1)
    axes.set(xlabel="Time (s)", ylabel="Targets", zlabel=data.response.label)
    axes.legend([*measured, *fitted], ["measured", "from the group"])
    figure.subplots_adjust(0, 0.05, 1, 1)
    error = float(np.sqrt(np.mean((predicted - data.values) ** 2)))
    return figure, float(data.inputs[ROBOTS][0]), error
