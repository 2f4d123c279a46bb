"""The two engines: real processes, and batches in one process."""
