"""A test for your own project. With DOME installed, run: pytest examples/test_recovery.py"""


def test_the_swarm_recovers_from_a_partition_within_five_seconds(run_swarm):
    run_swarm(
        faults=[{"kind": "partition", "robots": [0, 1, 2], "at": 40.0, "until": 60.0}],
        expect={"max_recovery_time": 5.0},
    )


def test_the_same_from_a_scenario_file_that_compose_can_run_too(run_swarm):
    run_swarm("faults/partition")
