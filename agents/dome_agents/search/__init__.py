"""A robot that searches for many targets: its map, its territory and its strategy."""
