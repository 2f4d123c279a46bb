from tempfile import TemporaryDirectory

import numpy as np

from dome_broker.links.traffic import Mask
from dome_bus.draws import Floats
from dome_bus.errors import RunFailed
from dome_orchestrator.engines.batch import run_batch
from dome_orchestrator.report.figures import Series, lines
from dome_orchestrator.report.page import Picture
from dome_orchestrator.reproduce.entry import Check, Finding, Setup
from dome_orchestrator.runs.folder import Run
from dome_orchestrator.runs.writer import claim_folder

TITLE = "One robot's weights beside the losses that move them"

_STEPS, _ROBOTS = 50, 6
_ROBOT, _SHOWN = 2, [1, 2, 3]
"""The paper counts from 1, and shows its third robot between the second and the fourth."""


def reproduce(setup: Setup) -> Finding:
    keys = {"steps": _STEPS, "swarm.robots": _ROBOTS, "swarm.topology": "line", "faults": []}
    job = setup.job("paper", {**keys, "fusion.method": "dome"})
    with TemporaryDirectory(prefix="dome-") as scratch:
        run = run_batch(job, claim_folder(scratch, "fig5"))
        if run["failures"]:
            raise RunFailed(run["failures"][0])
        local, social = _one_step_losses(run, "local")[:, _SHOWN], _one_step_losses(run, "social")
        weights, heard = _weights(run)

    # The weights come from the robot's telemetry, and these losses from the true positions.
    totals, steps = local.cumsum(axis=0), np.arange(_STEPS)
    period = job.scenario.fusion.reset_every or _STEPS
    since_reset = totals - totals[steps // period * period]
    least = np.where(heard, since_reset, np.inf).min(axis=1)
    follows = float(np.mean(since_reset[steps, weights.argmax(axis=1)] <= least + 1e-9))
    resets = steps[::period]
    equal = float(np.mean(np.ptp(np.ma.array(weights, mask=~heard)[resets], axis=1) < 1e-9))
    checks = [
        Check("Steps in which the least loss has the most weight (%)", "all", 100 * follows),
        Check("Resets that make the weights equal (%)", "all", 100 * equal),
    ]
    verdict = (
        f"The paper shows one run, with no numbers. In {follows:.0%} of our steps the most weight "
        "is on the robot with the least loss since the reset, among those heard."
    )

    times = steps * job.scenario.dt
    social_total = social[:, _ROBOT].cumsum()
    loss_curves = [Series(f"local, robot {r}", times, totals[:, i]) for i, r in enumerate(_SHOWN)]
    loss_curves.append(Series(f"social, robot {_ROBOT}", times, social_total, dashed=True))
    weight_curves = [Series(f"on robot {r}", times, weights[:, i]) for i, r in enumerate(_SHOWN)]
    blocks = [
        Picture(
            "dome-fig5-losses",
            lines(loss_curves, "Time (s)", "One-step loss, summed"),
            "Robots count from 0, so robot 2 is the paper's third.",
        ),
        Picture(
            "dome-fig5-weights",
            lines(weight_curves, "Time (s)", f"Weights of robot {_ROBOT}"),
            "A neighbour whose link is down weighs 0.",
        ),
    ]
    data = {"time": times, "robots": _SHOWN, "weights": weights}
    data |= {"local_losses": totals, "social_loss": social_total}
    return Finding(verdict, 1, checks, blocks, data)


def _one_step_losses(run: Run, source: str) -> Floats:
    """With the axes (step that was predicted, robot). Nothing predicted step 0."""
    axes = "xyz"[: run.plan.dimensions]
    rows, world = run.telemetry_columns(), run.world_columns()
    predicted = np.column_stack([rows[f"{source}_next_{axis}"] for axis in axes])
    truth = np.column_stack([world[axis] for axis in axes])
    misses = predicted.reshape(_STEPS, _ROBOTS, -1)[:-1] - truth[1:_STEPS, None]
    losses = np.minimum(np.linalg.norm(misses, axis=2) / run.scenario.fusion.loss_scale, 1)
    return np.vstack([np.zeros(_ROBOTS), losses])


def _weights(run: Run) -> tuple[Floats, Mask]:
    """The robot's weights on those shown, and whether it heard them, by step."""
    rows = run.telemetry_columns()
    own = np.flatnonzero(rows["robot"] == _ROBOT)
    neighbours, on_neighbours = rows["heard"].take(own), rows["weights"].take(own)
    weights = np.full((_STEPS, _ROBOTS), np.nan)
    weights[:, _ROBOT] = rows["own_weight"][own]
    weights[np.repeat(np.arange(_STEPS), neighbours.lengths), neighbours.items] = (
        on_neighbours.items
    )
    shown = weights[:, _SHOWN]
    return np.nan_to_num(shown), np.isfinite(shown)
