"""Many runs at once: the runner, comparisons of methods, and sweeps over scenario keys."""
