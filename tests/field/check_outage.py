"""`make field-test`: six rovers, each in a network namespace, outlast 30 s without the broker."""

import pytest

from field.field_outage import outlast_an_outage
from support import telemetry


def test_six_rovers_outlast_30_seconds(tmp_path):
    run, during = outlast_an_outage(tmp_path / "field", robots=6, seconds=30)
    steps = telemetry(run).groupby("robot")["step"]
    missing = int((run.steps - steps.min() - steps.count()).sum())
    fresh = during["ages"].map(lambda ages: (ages == 0).sum()).mean()
    print(f"\n{run.steps} steps, {run.record['steps_without_truth']} without truth")
    print(f"Rows missing: {missing}. Fresh neighbours a step in the outage: {fresh:.2f} of 5")
    print(f"Shares: {run['messages']}")
    print(f"Error: {run['mean_error']:.3f} m fused, {run['onboard_error']:.3f} m alone")
    assert missing == 0
    assert fresh > 4


@pytest.mark.parametrize("machine", ["base", "laptop"])
def test_the_run_resumes_when_only_a_network_was_away(tmp_path, machine):
    run, _ = outlast_an_outage(tmp_path / "field", 2, 8, machine, kills_broker=False)
    assert telemetry(run).groupby("robot")["step"].diff().max() == 1
