"""The broker's process: its connections and its two clocks."""
