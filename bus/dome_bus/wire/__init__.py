"""What travels between processes: messages, ticks, shares and telemetry."""
