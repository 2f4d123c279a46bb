"""From a robot's sightings to its own prediction."""
