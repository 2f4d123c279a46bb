from adapters.ros_day import follow_the_target


def test_a_swarm_on_ros_2_topics_follows_the_target_and_stops(tmp_path):
    run = follow_the_target(tmp_path / "field")
    assert run["mean_error"] < 0.2 and run["least_distance"] > 0.2
