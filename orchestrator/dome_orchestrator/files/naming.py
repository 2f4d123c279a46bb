"""Names for new files and folders, so that nothing is overwritten."""

import itertools
import re
import time
from collections.abc import Iterator
from pathlib import Path


def dated(name: str) -> str:
    """The date, the time and the name, made short and safe for a folder."""
    return f"{time.strftime('%Y%m%d-%H%M%S')}-{re.sub(r'[^A-Za-z0-9_.-]+', '-', name)[:40]}"


def numbered(stem: Path, suffix: str = "") -> Iterator[Path]:
    """Paths to try until one is free: ``run``, ``run-2`` and so on, each with the suffix."""
    yield Path(f"{stem}{suffix}")
    for number in itertools.count(2):
        yield Path(f"{stem}-{number}{suffix}")
