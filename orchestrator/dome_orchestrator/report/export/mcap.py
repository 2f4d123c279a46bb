"""MCAP for Foxglove: its standard messages, in JSON, on a clock that starts with the run."""

import json
import math
from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import Any, BinaryIO

import numpy as np
from mcap.writer import Writer

from dome_bus import VERSION
from dome_orchestrator.report.export.rows import scored_rows
from dome_orchestrator.report.run import fault_spans
from dome_orchestrator.runs.folder import Run
from dome_orchestrator.runs.parquet import Columns, Ragged
from dome_orchestrator.scenario.view import Export, Places


def _object(**properties: Any) -> dict[str, Any]:
    typed = {k: {"type": v} if isinstance(v, str) else v for k, v in properties.items()}
    return {"type": "object", "properties": typed}


_TIME = _object(sec="integer", nsec="integer") | {"title": "time"}
_VECTOR = _object(x="number", y="number", z="number")
_QUATERNION = _object(x="number", y="number", z="number", w="number")
_POSE = _object(position=_VECTOR, orientation=_QUATERNION)
SCHEMAS = {
    "foxglove.PoseInFrame": _object(timestamp=_TIME, frame_id="string", pose=_POSE),
    "foxglove.PosesInFrame": _object(
        timestamp=_TIME, frame_id="string", poses={"type": "array", "items": _POSE}
    ),
    "foxglove.FrameTransform": _object(
        timestamp=_TIME,
        parent_frame_id="string",
        child_frame_id="string",
        translation=_VECTOR,
        rotation=_QUATERNION,
    ),
    "foxglove.Log": _object(
        timestamp=_TIME,
        level="integer",
        message="string",
        name="string",
        file="string",
        line="integer",
    ),
}
_WARNING = 3


class _Channels:
    """Messages are formatted as text, which is several times quicker than dumping dicts."""

    def __init__(self, writer: Writer) -> None:
        self._writer = writer
        self._schemas: dict[str, int] = {}
        self._channels: dict[str, int] = {}
        self.definitions = dict(SCHEMAS)
        self.set_time(0.0)

    def set_time(self, seconds: float) -> None:
        self._now = round(seconds * 1e9)
        self._stamp = '"timestamp":{{"sec":{},"nsec":{}}}'.format(*divmod(self._now, 10**9))

    def add(self, topic: str, schema: str, fields: str) -> None:
        if topic not in self._channels:
            if schema not in self._schemas:
                definition = json.dumps({"title": schema} | self.definitions[schema]).encode()
                self._schemas[schema] = self._writer.register_schema(
                    schema, "jsonschema", definition
                )
            self._channels[topic] = self._writer.register_channel(
                topic, "json", self._schemas[schema]
            )
        data = f"{{{self._stamp},{fields}}}".encode()
        self._writer.add_message(self._channels[topic], self._now, data, self._now)

    def add_pose(self, topic: str, point: Sequence[float], heading: float = 0.0) -> None:
        if math.isfinite(sum(point) + heading):
            fields = f'"frame_id":"world","pose":{_pose(point, heading)}'
            self.add(topic, "foxglove.PoseInFrame", fields)

    def add_places(self, parent: str, places: Places) -> None:
        for name, place in places.items():
            topic = f"{parent}/{name}"
            if isinstance(place, tuple):
                self.add_pose(topic, place)
            else:
                poses = ",".join(_pose(point, 0.0) for point in place if math.isfinite(sum(point)))
                self.add(topic, "foxglove.PosesInFrame", f'"frame_id":"world","poses":[{poses}]')


def _vector(point: Sequence[float]) -> str:
    return f'{{"x":{point[0]},"y":{point[1]},"z":{point[2] if len(point) > 2 else 0}}}'


def _turn(heading: float) -> str:
    return f'{{"x":0,"y":0,"z":{math.sin(heading / 2)},"w":{math.cos(heading / 2)}}}'


def _pose(point: Sequence[float], heading: float) -> str:
    return f'{{"position":{_vector(point)},"orientation":{_turn(heading)}}}'


def write(run: Run, file: BinaryIO) -> None:
    scenario, writer = run.scenario, Writer(file)
    writer.start(library=f"dome {VERSION}")
    writer.add_metadata("dome", {"scenario": (run.folder / "scenario.toml").read_text("utf-8")})
    channels = _Channels(writer)
    for time, message in sorted(_fault_events(run)):
        channels.set_time(time)
        fields = f'"level":{_WARNING},"message":{json.dumps(message)},"name":"","file":"","line":0'
        channels.add("/faults", "foxglove.Log", fields)
    axes = "xyz"[: run.plan.dimensions]
    export = run.mission.view.export(run)
    figures = _object(timestamp=_TIME, **dict.fromkeys(export.plotted, "number"))
    channels.definitions["dome.Figures"] = figures
    for block in scored_rows(run, export):
        for step, group in groupby(_dicts(block, export.lists), lambda row: row["step"]):
            rows = list(group)
            channels.set_time(step * scenario.dt)
            channels.add_places("", export.world(rows[0]))
            for row in rows:
                _add_robot(channels, row, axes, export)
    writer.finish()  # type: ignore[no-untyped-call]


def _add_robot(channels: _Channels, row: dict[str, Any], axes: str, export: Export) -> None:
    topic = f"/robot_{row['robot']}"
    position, heading = [row[axis] for axis in axes], row.get("heading", 0.0)
    channels.add_pose(f"{topic}/pose", position, heading)
    if math.isfinite(sum(position) + heading):
        frames = f'"parent_frame_id":"world","child_frame_id":"{topic[1:]}"'
        fields = f'{frames},"translation":{_vector(position)},"rotation":{_turn(heading)}'
        channels.add("/tf", "foxglove.FrameTransform", fields)
    channels.add_places(topic, export.beliefs(row))
    known = ",".join(f'"{name}":{row[name]}' for name in export.plotted if math.isfinite(row[name]))
    channels.add(f"{topic}/figures", "dome.Figures", known)


def _dicts(block: Columns, lists: Sequence[str]) -> Iterable[dict[str, Any]]:
    columns = {n: c.tolist() for n, c in block.items() if not isinstance(c, Ragged)}
    for name in lists:
        columns[name] = map(np.ndarray.tolist, block[name].split())
    return (dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True))


def _fault_events(run: Run) -> Iterable[tuple[float, str]]:
    for fault in fault_spans(run):
        for time, verb in ((fault["at"], "starts"), (fault["until"], "ends")):
            if time is not None and time < run.steps * run.scenario.dt:
                yield time, f"{fault['label']} {verb}"
