"""Each kind of fault does what it says, only where and when it says, and is accounted for."""

import numpy as np
import pytest

from dome_agents.fusion.dome import Dome
from dome_broker.broker import Broker
from dome_orchestrator.missions import load_job
from support import run, telemetry

DURING = {"at": 2.0, "until": 22.0}
LINK_STEPS = 10 * 200


def struck(tmp_path, kind, scenario="paper", method="dome", **keys):
    finished = run(
        tmp_path,
        scenario,
        steps=240,
        network__drop=0,
        fusion__method=method,
        faults=[{"kind": kind} | DURING | keys],
    )
    assert finished["messages"]["lost"] == 0
    return finished["messages"], telemetry(finished)


def silent_links(rows):
    """(step, sender, receiver) for each link of the line that brought nothing fresh."""
    return {
        (row.step, sender, row.robot)
        for row in rows.itertuples()
        for sender in {row.robot - 1, row.robot + 1} & set(range(6)) - set(row.heard)
    }


def test_loss_hits_each_direction_alone_and_only_the_named_links(tmp_path):
    messages, rows = struck(tmp_path, "loss", probability=0.3, links=[[2, 1]], robots=[5])
    silent = silent_links(rows)
    assert {link[1:] for link in silent} == {(1, 2), (2, 1), (4, 5), (5, 4)}
    assert 20 <= min(silent)[0] < max(silent)[0] < 220
    assert messages["dropped_by"] == {"loss": len(silent)}
    assert len(silent) / 800 == pytest.approx(0.3, abs=0.05)
    assert silent != {(step, b, a) for step, a, b in silent}


def test_bursts_have_their_lengths(tmp_path):
    silent = silent_links(struck(tmp_path, "burst", good_for=1.0, bad_for=0.5)[1])
    bursts = sum((step - 1, a, b) not in silent for step, a, b in silent)
    assert len(silent) / bursts == pytest.approx(5, rel=0.3)
    assert len(silent) / LINK_STEPS == pytest.approx(1 / 3, abs=0.1)


def test_loss_by_distance(tmp_path):
    _, rows = struck(tmp_path, "distance-loss", range=5.0, steepness=2.0)
    places = rows[["x", "y"]].to_numpy().reshape(240, 6, 2)[20:220]
    odds = (np.linalg.norm(np.diff(places, axis=1), axis=-1) / 5) ** 2
    assert len(silent_links(rows)) == pytest.approx(2 * (odds / (1 + odds)).sum(), rel=0.1)


def test_a_bandwidth_cap(tmp_path):
    # A share of DOME's in 2-D has 52 bytes, so this is four in a second.
    messages, _ = struck(tmp_path, "bandwidth", bytes_per_second=4 * 52)
    assert messages["dropped_by"] == {"bandwidth": 0.6 * LINK_STEPS}


@pytest.mark.parametrize(
    ("kind", "cut"),
    [("partition", {(1, 2), (2, 1), (3, 4), (4, 3)}), ("one-way", {(2, 1), (3, 4)})],
)
def test_partitions(tmp_path, kind, cut):
    _, rows = struck(tmp_path, kind, robots=[2, 3])
    assert silent_links(rows) == {(step, *link) for step in range(20, 220) for link in cut}


def test_late_shares_reach_a_rule_that_wants_them_with_their_age(tmp_path):
    class Patient(Dome):
        max_age = 5

    messages, rows = struck(tmp_path, "delay", method=Patient, delay=0.3, jitter=0.1)
    assert (messages["late"], messages["dropped"]) == (LINK_STEPS, 0)
    assert set(np.concatenate(rows.query("30 <= step < 220")["ages"].tolist())) == {2, 3, 4}


@pytest.mark.parametrize(
    ("kind", "count", "costs_the_share"),
    [("reorder", "late", True), ("duplicate", "duplicated", False), ("corrupt", "rejected", True)],
)
def test_mangled_shares_are_counted_by_their_receivers(tmp_path, kind, count, costs_the_share):
    messages, rows = struck(tmp_path, kind, probability=0.2)
    assert messages[count] / LINK_STEPS == pytest.approx(0.2, abs=0.03)
    assert len(silent_links(rows)) == messages[count] * costs_the_share


def test_a_slow_robots_shares_are_late_in_lockstep(tmp_path):
    messages, rows = struck(tmp_path, "slow", robots=[0])
    assert (messages["late"], {link[1:] for link in silent_links(rows)}) == (200, {(0, 1)})


def ticks(kind, **keys):
    """Robot 1's first 60 ticks, with the fault and without."""
    found = []
    for faults in ([{"kind": kind, "robots": [1]} | DURING | keys], []):
        broker = Broker(load_job(None, None, {"faults": faults}).plan)
        found.append([[t.to_wire() for t in broker.open_step()] for _ in range(60)])
    faulty, plain = found
    assert [step[0] for step in faulty] == [step[0] for step in plain]
    assert faulty[:20] == plain[:20]
    return [step[1] for step in faulty], [step[1] for step in plain]


def errors(faulty, plain, part):
    return np.array([np.subtract(a[part], b[part]) for a, b in zip(faulty, plain, strict=True)])[
        20:
    ]


def test_truth_faults():
    assert {tick[0] for tick in ticks("truth-outage")[0][20:]} == {None}
    faulty, plain = ticks("truth-delay", delay=0.5)
    assert faulty[59][0] == plain[54][0]
    for kind, directions in (("truth-bias", 1), ("truth-noise", 40)):
        off = errors(*ticks(kind, size=2.0), part=0)
        np.testing.assert_allclose(np.linalg.norm(off, axis=1), 2)
        assert len(np.unique(off.round(6), axis=0)) == directions


def test_sensor_faults():
    faulty, plain = ticks("sensor-stuck")
    assert faulty[59][1] == plain[20][1]
    off = errors(*ticks("sensor-drift", speed=3.0), part=1)
    np.testing.assert_allclose(np.linalg.norm(off, axis=1), 0.3 * np.arange(1, 41))


@pytest.mark.parametrize(
    ("style", "near", "far", "directions"),
    [("offset", 8, 8, 1), ("far", 0, 8, 1), ("drift", 4, 4, 1), ("random", 8, 8, 40)],
)
def test_styles_of_lie(style, near, far, directions):
    faulty, _ = ticks("liar", style=style, size=8.0, ramp=8.0)
    lies = np.array([tick[3][:4] for tick in faulty[20:]]).reshape(40, 2, 2)
    assert np.linalg.norm(lies[-1], axis=1) == pytest.approx([near, far])
    assert len(np.unique(np.arctan2(*lies[:, 1].T).round(6))) == directions


def test_a_boasting_liar_wins_domes_trust(tmp_path):
    _, rows = struck(tmp_path, "liar", robots=[1])
    assert rows.query("robot == 0 and 25 <= step < 220")["own_weight"].mean() < 0.1


@pytest.mark.parametrize(("kind", "forgets"), [("crash", True), ("pause", False)])
def test_a_robot_comes_back_where_it_was(tmp_path, kind, forgets):
    messages, rows = struck(tmp_path, kind, robots=[2], until=2.3)
    own = rows[rows["robot"] == 2].set_index("step")
    assert set(range(240)) - set(own.index) == {20, 21, 22}
    assert messages["dropped_by"] == {kind: 6}
    undisturbed = telemetry(run(tmp_path, "paper", steps=21, network__drop=0))
    assert own.loc[23, "x"] == undisturbed.query("robot == 2")["x"].iloc[20]
    assert (own.loc[23, "onboard_weight"] == 0.5) == forgets
