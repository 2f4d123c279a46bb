from itertools import product

import numpy as np

from dome_bus.draws import Floats
from dome_orchestrator.report.figures import Series, heat_map, lines
from dome_orchestrator.report.page import Block, Picture, Table
from dome_orchestrator.reproduce.entry import Check, Finding, Setup
from dome_orchestrator.reproduce.tracking import losses

TITLE = "The best learning rates for each reset period, with Fig. 4"
ALSO = ("dome-fig4", "dome-fig4a", "dome-fig4b")

_PAPER = {
    5: (10, 15, 76.62), 10: (10, 13.9, 49.49), 15: (10, 9.6, 40.30), 20: (10, 6.4, 36.33),
    25: (10, 5.4, 32.56), 30: (10, 4.3, 32.75), 35: (8.8, 3.2, 34.54), 40: (7.5, 3.2, 33.15),
    45: (8.8, 3.2, 30.55), 50: (10, 2.2, 34.05), 55: (10, 2.2, 34.59), 60: (6.3, 2.2, 34.55),
    65: (7.5, 2.2, 34.48), 70: (8.8, 1.1, 42.71), 75: (6.3, 1.1, 37.56), 80: (6.3, 1.1, 41.28),
    85: (6.3, 1.1, 42.93), 90: (6.3, 1.1, 39.62), 95: (6.3, 1.1, 40.77), 100: (6.3, 1.1, 42.30),
}  # fmt: skip
"""By reset period: the social rate, the local rate and the mean one-step loss."""
# The paper does not give its grid. Every rate in its table is a point of this one, rounded.
_SOCIAL_RATES, _LOCAL_RATES = np.linspace(0.01, 10, 9), np.linspace(0.01, 15, 15)
_KEYS = "fusion.reset_every", "fusion.social_rate", "fusion.local_rate"


def reproduce(setup: Setup) -> Finding:
    periods, social, local = list(_PAPER), _SOCIAL_RATES, _LOCAL_RATES
    if setup.quick:
        periods, social, local = [5, 25, 45, 100], social[[5, 8]], local[[1, 3, 5, 14]]
    seeds = setup.seeds(paper=50, quick=10)
    points = [
        *((period, *_PAPER[period][:2]) for period in periods),
        *product(periods, social.tolist(), local.tolist()),
    ]
    cases = [dict(zip(_KEYS, point, strict=True)) for point in points]
    found = losses(setup, cases, seeds, figure="one_step_loss")
    at_paper_rates = found[: len(periods)].mean(axis=1)
    grid = found[len(periods) :].reshape(len(periods), len(social), len(local), -1)
    means, spreads = grid.mean(axis=-1), grid.std(axis=-1)
    least, published = means.min(axis=(1, 2)), np.array([_PAPER[period][2] for period in periods])

    rows = []
    for period, mean, same_rates in zip(periods, means, at_paper_rates, strict=True):
        row, column = _place_of_least(mean)
        rows.append((period, *_PAPER[period], social[row], local[column], mean.min(), same_rates))
    headings = [
        f"{who}: {what}" for who in ("Paper", "Ours") for what in ("η_w", "η_alpha", "least loss")
    ]
    columns = ("Reset period", *headings, "Ours at the paper's rates")

    best, ratios = periods[least.argmin()], least / published
    checks = [
        *(
            Check(f"Least one-step loss, reset every {period}", _PAPER[period][2], ours)
            for period, ours in zip(periods, least, strict=True)
        ),
        Check("Loss at the paper's rates for 25", _PAPER[25][2], at_paper_rates[periods.index(25)]),
        *(
            Check(f"Best {name} rate, reset every {row[0]}", row[column], row[column + 3])
            for row in rows
            if row[0] in (25, 45)
            for column, name in ((1, "social"), (2, "local"))
        ),
        Check("Reset period with the least mean", 45, best),
        Check("Reset period with the least deviation", 25, periods[_place_of_least(spreads)[0]]),
    ]
    verdict = (
        f"Our least losses are {ratios.min():.2f} to {ratios.max():.2f} times the paper's. "
        f"The best reset period is {best}, where the paper has 45."
    )
    curves = [Series("ours", periods, least), Series("paper", periods, published, dashed=True)]
    table = lines(curves, "Reset period (steps)", "Least mean one-step loss")
    maps = [
        _map(f"4{letter}", period, what, values[periods.index(period)], social, local)
        for letter, period in (("a", 45), ("b", 25))
        for what, values in (("mean", means), ("deviation", spreads))
    ]
    data = {"reset_every": periods, "social_rate": social, "local_rate": local}
    data |= {"mean": means, "deviation": spreads, "columns": columns, "table": rows}
    blocks: list[Block] = [Table(columns, rows, "Table 1"), Picture("dome-table1", table), *maps]
    return Finding(verdict, len(seeds), checks, blocks, data)


def _place_of_least(values: Floats) -> list[int]:
    return [int(index) for index in np.unravel_index(values.argmin(), values.shape)]


def _map(
    name: str, period: int, what: str, values: Floats, social: Floats, local: Floats
) -> Picture:
    figure = heat_map(
        values,
        local.round(1).tolist(),
        social.round(1).tolist(),
        "Local rate η_alpha",
        "Social rate η_w",
        f"One-step loss: {what}",
        title=f"Reset every {period} steps",
        log=True,
    )
    return Picture(f"dome-fig{name}-{what}", figure, f"Fig. {name}: the {what} over the runs.")
