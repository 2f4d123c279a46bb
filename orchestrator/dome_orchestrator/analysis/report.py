"""A model's report: the collapse onto its groups, the exponents, and the errors."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator

from dome_bus.errors import BadInput
from dome_orchestrator.analysis import summary
from dome_orchestrator.analysis.exponents import never_varied
from dome_orchestrator.analysis.model import ResponseModel, load_model
from dome_orchestrator.analysis.units import formula
from dome_orchestrator.report import figures
from dome_orchestrator.report.figures import Series
from dome_orchestrator.report.page import Block, Heading, Picture, Stats, write_page


def write_report(path: Path) -> Path:
    """Write report.html and its figures beside the model at ``path``."""
    model = load_model(path)
    try:
        for predictor in model.predictors:
            _withdraw_constants(predictor)
        blocks = [block for predictor in model.predictors for block in _blocks(predictor)]
        first = model.predictors[0].findings
        headline, explained = summary.headline(first), first["explained"]
    except (KeyError, TypeError, IndexError, AttributeError) as error:
        raise BadInput(f"{path}: its findings are damaged ({error!r}). Analyze again.") from None
    page = (path if path.is_dir() else path.parent) / "report.html"
    return write_page(page, "Dimensionless analysis", headline, blocks, ok=explained)


def _withdraw_constants(predictor: ResponseModel) -> None:
    """Older models give exponents to variables that never varied."""
    findings, fixed = predictor.findings, np.flatnonzero(predictor.least == predictor.most)
    if "constants" in findings or not fixed.size:
        return
    findings["constants"] = constants = [predictor.variables[index].name for index in fixed]
    findings["notes"] = [*findings["notes"], never_varied(constants)]
    bases = {formula({name: 1}) for name in constants}
    paper = [findings["paper"]["w"]] if findings["paper"] else []
    for product in (*findings["groups"], *findings["scales"].values(), *paper):
        product["exponents"] |= dict.fromkeys(constants)
        factors = product["formula"].split(" · ")
        kept = [one for one in factors if not {one, one.rpartition("^")[0]} & bases]
        product["formula"] = " · ".join(kept) or "1"


def _blocks(predictor: ResponseModel) -> list[Block]:
    findings = predictor.findings
    name = summary.title(findings)
    stats = {
        "groups": len(findings["groups"]),
        "test R²": findings["test_r2"],
        "test MSE": findings["test_mse"],
        "noise floor": findings["noise_floor"],
        "interval coverage": f"{findings['interval']['coverage']:.0%}",
    }
    blocks: list[Block] = [Heading(name), Stats(stats), summary.headline(findings) + "."]
    if findings["explained"] and len(findings["groups"]) in (1, 2):
        caption = "The collapse. Each group is divided by its geometric mean."
        blocks.append(Picture(f"{name} collapse", _collapse(predictor), caption))
    blocks.append(Picture(f"{name} fit", _parity(predictor), "The final law against its data."))
    groups = {f"group {i + 1}": group for i, group in enumerate(findings["groups"])}
    if figure := exponent_rose(groups):
        blocks.append(Picture(f"{name} exponents", figure, "The exponents that are determined."))
    tables = [summary.exponent_table(findings), summary.error_table(findings)]
    return [*blocks, *tables, *summary.remarks(findings)]


def exponent_rose(products: Mapping[str, Mapping[str, Any]]) -> Figure | None:
    """The polar plot, with a spoke for each exponent or sum that every product determines."""
    known = [product["exponents"] | product["sums"] for product in products.values()]
    spokes = [name for name in next(iter(known), ()) if all(k.get(name) is not None for k in known)]
    if len(spokes) < 3:
        return None
    values = {label: [k[name] for name in spokes] for label, k in zip(products, known, strict=True)}
    return figures.polar([name.replace(" + ", "\n+ ") for name in spokes], values)


def _label(predictor: ResponseModel) -> str:
    response = predictor.law.response
    return response.label + (", mean over time" if response.time_unit is not None else "")


def _wide(values: Sequence[float] | np.ndarray) -> bool:
    return bool(min(values) > 0 and max(values) > 100 * min(values))


@figures.style()
def _collapse(predictor: ResponseModel) -> Figure:
    sample, findings = predictor.sample, predictor.findings
    formulas = [group["formula"] for group in findings["groups"]]
    measured, fitted = np.array([sample.measured, sample.fitted]) / sample.sizes
    size = findings["scales"].get("size")
    label = _label(predictor) + (
        f"\nover {size['formula']}" if size and size["formula"] != "1" else ""
    )
    if len(formulas) == 2:
        figure, axes = figures.new_axes(*formulas)
        dots = axes.scatter(
            sample.groups[0],
            sample.groups[1],
            c=measured,
            s=18,
            norm="log" if _wide(measured) else None,
        )
        axes.loglog()
        for axis in (axes.xaxis, axes.yaxis):
            low, high = axis.get_view_interval()
            axis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 200 * low else (1,)))
            axis.set_major_formatter("{x:g}")
            axis.set_minor_formatter("")
        figure.colorbar(dots, label=label, format="%g")
        return figure
    order = np.argsort(sample.groups[0])
    return figures.scatter(
        [Series("measured", sample.groups[0], measured)],
        formulas[0],
        label,
        curves=[Series("law", np.array(sample.groups[0])[order], fitted[order])],
        logx=True,
        logy=_wide(measured),
    )


def _parity(predictor: ResponseModel) -> Figure:
    sample = predictor.sample
    ends, wide = [min(sample.measured), max(sample.measured)], _wide(sample.measured)
    return figures.scatter(
        [Series("", sample.fitted, sample.measured)],
        "fitted",
        _label(predictor),
        curves=[Series("", ends, ends, dashed=True)],
        logx=wide,
        logy=wide,
    )
