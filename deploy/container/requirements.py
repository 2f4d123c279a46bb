"""Prints the libraries of the full image, from the pyproject.toml beside this file."""

import tomllib
from pathlib import Path

project = tomllib.loads(Path(__file__).with_name("pyproject.toml").read_text("utf-8"))["project"]
print(*project["dependencies"], sep="\n")
for extra in ("mqtt", "search", "tracks"):
    print(*project["optional-dependencies"][extra], sep="\n")
