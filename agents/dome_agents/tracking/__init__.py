"""The tracking mission on one robot."""
