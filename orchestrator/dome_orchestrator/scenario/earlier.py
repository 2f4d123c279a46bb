"""Reads the keys that runs, sweeps and models stored before a search had a choice of filter."""

from collections.abc import Mapping
from typing import Any

from dome_bus.settings.search import PHD


def with_filter(keys: Mapping[str, Any]) -> dict[str, Any]:
    """A search was the paper's then: its filter, by default its first strategy, and points."""
    if keys.get("mission") != "search":
        return dict(keys)
    search = {"method": "lloyd", **keys.get("search", {}), "filter": PHD}
    control = {**keys.get("control", {}), "min_separation": 0.0}
    return {**keys, "search": search, "control": control}
