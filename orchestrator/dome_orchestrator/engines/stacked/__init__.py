"""The batch engine's quick path, on arrays. Start at ``stack``."""
