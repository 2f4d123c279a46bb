"""From a prediction to motion. Start at ``drive``."""
