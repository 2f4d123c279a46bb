import pytest

from dome_bus.settings.target import Target
from dome_orchestrator.tracks import read_track


@pytest.fixture
def read(tmp_path):
    """Save text, bytes or lines as a file, and read it as a track."""

    def read(content, name="track.csv", **options):
        text = "\n".join(content) + "\n" if isinstance(content, list) else content
        path = tmp_path / name
        path.write_bytes(text.encode() if isinstance(text, str) else text)
        return read_track(Target(track=str(path), **options))

    return read
