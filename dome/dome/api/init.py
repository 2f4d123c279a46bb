from os import PathLike
from pathlib import Path

from dome_bus.errors import BadInput
from dome_orchestrator.scenario.writing import commented_scenario


def init(path: str | PathLike[str] = "scenario.toml") -> Path:
    """Write a commented scenario to start from. An existing file is left alone."""
    file = Path(path) / "scenario.toml" if Path(path).is_dir() else Path(path)
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        with file.open("x", encoding="utf-8") as opened:
            opened.write(commented_scenario())
    except OSError as error:
        raise BadInput(f"{file}: {error.strerror}; name another file") from None
    return file
