"""The model file: everything that ``dome predict`` and ``dome plan`` need, as JSON."""

import json
from pathlib import Path
from typing import Any, Self

from pydantic import Field, ValidationError, model_validator

from dome_bus.errors import BadInput
from dome_orchestrator.analysis.arrays import Saved, SavedFloats
from dome_orchestrator.analysis.band import Band
from dome_orchestrator.analysis.data import Variable
from dome_orchestrator.analysis.law import Law
from dome_orchestrator.analysis.measured import Measured
from dome_orchestrator.files.disk import write_file, writing_to
from dome_orchestrator.files.naming import numbered

FORMAT = 1
FILE_NAME = "model.json"
LARGEST_FILE = 50_000_000


class PlotSample(Saved):
    """Some of the configurations, for figures. A curve is represented by its mean over time."""

    groups: list[list[float]]
    """For each reported group, its values over their geometric mean."""
    measured: list[float]
    fitted: list[float]
    sizes: list[float]
    """The product that sets the response's size, or 1."""


class ResponseModel(Saved):
    """One response's law for one case, and where its data lay."""

    case: dict[str, Any]
    """The settings that are not numbers, such as the search method."""
    variables: list[Variable] = Field(min_length=1)
    law: Law
    band: Band
    ranges: dict[str, tuple[float, float]]
    """The least and the greatest value of each input."""
    least: SavedFloats
    most: SavedFloats
    """The least and the greatest logarithm of each variable."""
    frozen: SavedFloats
    """Groups that the data held constant, so that their effect is unknown."""
    duration: float
    sample: PlotSample
    findings: dict[str, Any]
    measured: Measured | None = None

    @model_validator(mode="after")
    def _parts_agree(self) -> Self:
        shape = (len(self.variables),)
        if not (
            self.law.centre.shape == self.least.shape == self.most.shape == shape
            and self.frozen.size % len(self.variables) == 0
            and all(v.powers.keys() <= self.ranges.keys() for v in self.variables)
            and (self.measured is None or self.ranges.keys() <= self.measured.inputs.keys())
        ):
            raise ValueError("the variables do not match the law")
        return self


class Model(Saved):
    format: int = FORMAT
    predictors: list[ResponseModel] = Field(min_length=1)
    team: str | None = None
    """The input that counts the robots."""
    scenario: dict[str, Any] | None = None
    """For a model of DOME's own runs: the scenario that they varied."""
    defaults: dict[str, Any] = Field(default_factory=dict)
    """That scenario's values by dotted key, for what a question leaves unsaid."""

    def save(self, out: Path) -> Path:
        """``out`` is a .json file or a folder. Where a model is there already, it gets a number."""
        out = out.absolute()
        if out.suffix == ".json":
            choices = numbered(out.with_suffix(""), ".json")
        else:
            choices = (folder / FILE_NAME for folder in numbered(out))
        for path in choices:
            with writing_to(path):
                if not path.exists():
                    break
        write_file(path, self.model_dump_json(indent=1) + "\n", overwrite=False, parents=True)
        return path


def load_model(path: Path) -> Model:
    """Open a model file, or the folder that ``dome analyze`` wrote."""
    if path.is_dir():
        path /= FILE_NAME
    try:
        if path.stat().st_size > LARGEST_FILE:
            raise ValueError(f"it is larger than {LARGEST_FILE // 10**6} MB")
        content = json.loads(path.read_bytes())
        if not isinstance(content, dict) or not {"format", "predictors"} <= content.keys():
            raise ValueError('it lacks "format" or "predictors"')
        if content["format"] != FORMAT:
            raise ValueError(
                f"it has format {content['format']!r}, and this version of DOME reads {FORMAT}"
            )
        return Model.model_validate(content)
    except OSError as error:
        problem = str(error.strerror)
    except ValidationError as error:
        first = error.errors()[0]
        problem = f"{'.'.join(map(str, first['loc']))}: {first['msg']}"
    except (ValueError, RecursionError) as error:
        problem = str(error)
    raise BadInput(f"{path}: cannot be opened as a model: {problem}. `dome analyze` writes one.")
