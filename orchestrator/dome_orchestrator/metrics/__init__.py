"""From telemetry to figures: losses, errors, and expectations met or missed."""
