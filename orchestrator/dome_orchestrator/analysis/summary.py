"""An analysis in words and tables, for the terminal and the report alike."""

from collections.abc import Mapping
from typing import Any

from dome_orchestrator.files.text import number
from dome_orchestrator.report.page import Table

Findings = Mapping[str, Any]


def title(findings: Findings) -> str:
    case = ", ".join(f"{key} = {value}" for key, value in findings["case"].items())
    return str(findings["response"]) + (f" with {case}" if case else "")


def headline(findings: Findings) -> str:
    groups = [group["formula"] for group in findings["groups"]]
    name, size = findings["response"], findings["scales"].get("size")
    if not findings["explained"]:
        return f"No law was found for {name}"
    if size and size["formula"] != "1":
        name = f"{name} / ({size['formula']})"
    if not groups:
        pace = findings["scales"].get("pace")
        return f"{name} " + (
            f"depends on time · {pace['formula']} alone" if pace else "is constant"
        )
    if len(groups) > 1 and sum(map(len, groups)) > 100:
        return f"{name} depends on {len(groups)} dimensionless groups"
    return f"{name} depends on {' and on '.join(groups)}"


def exponent_table(findings: Findings) -> Table:
    """A column for each group and scale, and a row for each exponent or sum of exponents."""
    products = {f"group {i + 1}": group for i, group in enumerate(findings["groups"])}
    products |= findings["scales"]
    sums = dict.fromkeys(label for product in products.values() for label in product["sums"])
    rows = [
        [label, *(exponent_text(product, label) for product in products.values())]
        for label in [*findings["variables"], *sums]
        if label not in findings.get("constants", ())
    ]
    return Table(["exponent of", *products], rows, "With 95% intervals and the nearest fractions")


def exponent_text(product: Findings, label: str) -> str:
    value = {**product["exponents"], **product["sums"]}.get(label)
    if value is None:
        return "undetermined"
    low, high = (round(end, 2) + 0.0 for end in product["intervals"][label])
    if low == high:
        return f"{low:g}"
    return f"{round(value, 2) + 0.0:.2f} [{low:.2f}, {high:.2f}] ~ {product['fractions'][label]}"


def error_table(findings: Findings) -> Table:
    inside, beyond, paper = (findings[key] for key in ("interpolation", "extrapolation", "paper"))
    tests = {f"{findings['configurations']['test']} held out": inside}
    if beyond:
        tests[f"{beyond['input']} over {beyond['trained_up_to']:g}, held out"] = beyond
    rows: list[list[object]] = []
    for name, test in tests.items():
        for label, scores in (
            ("this model", test),
            ("without its local correction", test["uncorrected"]),
            ("regression on logs", test["log_regression"]),
        ):
            if scores:
                first = name if scores is test else ""
                rows.append([first, label, scores["mse"], scores["r2"], scores["factor"]])
        if test is inside and paper:
            rows.append(["", "the paper's model", paper["test_mse"], paper["test_r2"], None])
        if test is inside and findings["noise_floor"] is not None:
            rows.append(["", "noise floor", findings["noise_floor"], None, None])
    width = 5 if findings["relative"] and inside["factor"] else 4
    columns = ["configurations", "predicted by", "MSE", "R²", "typical factor"]
    return Table(columns[:width], [row[:width] for row in rows], "Error on unseen configurations")


def remarks(findings: Findings) -> list[str]:
    interval, paper = findings["interval"], findings["paper"]
    shape = "single values" if findings["curve"] == "value" else f"{findings['curve']} curves"
    lines = [
        f"Fitted as {shape}, with polynomials of degree {findings['degree']}"
        + (" and counts as pure numbers." if findings["pure_counts"] else "."),
        f"The {interval['nominal']:.0%} intervals covered {interval['coverage']:.0%} of the "
        "held-out points.",
    ]
    if paper:
        gammas = paper["gamma"]["exponents"] | paper["gamma"]["sums"]
        known = [f"{name} = {number(value)}" for name, value in gammas.items() if value is not None]
        lines.append(
            f"The paper's one group is {paper['w']['formula']}"
            + (f", with {' and '.join(known)}." if known else ".")
        )
    return lines + list(findings["notes"])
