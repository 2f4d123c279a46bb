from dome_orchestrator.report.figures import Series, lines
from dome_orchestrator.report.page import Block, Picture, Table
from dome_orchestrator.reproduce.entry import Check, Finding, Setup
from dome_orchestrator.reproduce.tracking import LOSS, compared_methods, lead_over_sbkcf, losses

TITLE = "The methods as the swarm grows"


def reproduce(setup: Setup) -> Finding:
    methods = compared_methods(setup)
    sizes = (2, 3, 12) if setup.quick else (*range(2, 11), 12, 15, 20)
    seeds = setup.seeds(paper=100, quick=20)
    cases = [{**keys, "swarm.robots": size} for keys in methods.values() for size in sizes]
    found = losses(setup, cases, seeds, {"steps": 600, "network.drop": 0.0})
    means = dict(zip(methods, found.mean(axis=1).reshape(-1, len(sizes)).tolist(), strict=True))

    dome, sbkcf = (dict(zip(sizes, means[name], strict=True)) for name in ("dome", "sbkcf"))
    largest = sizes[-1]
    lead = lead_over_sbkcf(dome[largest], sbkcf[largest])
    behind = ", ".join(str(size) for size in sizes if sbkcf[size] < dome[size]) or "none"
    checks = [
        Check(f"DOME's mean loss below SBKCF's, {largest} robots (%)", 72.4, lead),
        Check("Swarm sizes at which SBKCF beats DOME", "2", behind),
    ]
    if 10 in dome:
        label = f"DOME's mean loss, {largest} robots over 10"
        checks.append(Check(label, "about 1", dome[largest] / dome[10]))
    verdict = (
        f"With {largest} robots DOME's lead over SBKCF is {lead:.0f}%, where the paper has 72.4%. "
        f"Sizes at which SBKCF is ahead: {behind}; in the paper, 2 alone."
    )
    curves = [Series(name, sizes, values) for name, values in means.items()]
    figure = lines(curves, "Robots", LOSS, logy=True)
    figure.axes[0].set_xticks(sizes)
    blocks: list[Block] = [
        Picture("dome-fig3b", figure, "Means over 60 s."),
        Table(("Robots", *means), list(zip(sizes, *means.values(), strict=True)), "Mean loss"),
    ]
    return Finding(verdict, len(seeds), checks, blocks, {"robots": sizes, "mean_losses": means})
