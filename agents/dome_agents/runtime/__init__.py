"""The process around one robot: its loop, its step timer and its input log."""
