"""What a column's name says: its role, and its unit."""

import re
import unicodedata
from dataclasses import dataclass

from dome_bus.settings.target import Frame

SECONDS = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9, "min": 60.0, "h": 3600.0, "day": 86400.0}
METRES = {"m": 1.0, "cm": 0.01, "mm": 0.001, "km": 1000.0, "ft": 0.3048}
DEGREES = {"deg": 1.0, "deg1e7": 1e-7, "rad": 57.29577951308232}

_SPELLINGS = {
    "s": "sec secs second seconds",
    "ms": "msec millis millisecond milliseconds",
    "us": "μs usec micros microsecond microseconds",
    "ns": "nsec nsecs nanos nanosec nanosecond nanoseconds",
    "min": "minutes",
    "h": "hours",
    "day": "days",
    "m": "meter meters metre metres",
    "cm": "centimeters centimetres",
    "mm": "millimeters millimetres",
    "km": "kilometers kilometres",
    "ft": "feet foot",
    "deg": "degree degrees dd",
    "deg1e7": "e7 dege7 1e7",
    "rad": "radians",
}
_UNITS = {word: unit for unit, words in _SPELLINGS.items() for word in [unit, *words.split()]}

_TIME_NAMES = (
    *("headerstamp", "fieldheaderstamp", "time", "t", "timestamp", "datetime", "stamp", "ts"),
    *("utc", "epoch", "unix", "elapsed", "zeit", ""),
)
_VEHICLE = re.compile(
    r"(vehicle|track|target|robot|agent|drone|uav|ship|vessel|object|device|aircraft|flight|car"
    r"|ped|pedestrian|person|trajectory|traj|trip|tag|body)(id|name|no|number)?"
    r"|id|name|mmsi|icao|icao24|callsign|sysid|childframeid|fieldchildframeid"
)
_AXES: dict[Frame, tuple[tuple[str, ...], ...]] = {
    "enu": (("x", "east", "easting"), ("y", "north", "northing"), ("z", "up")),
    "ned": (("north",), ("east",), ("down",)),
    "geodetic": (("lat", "latitude"), ("lon", "lng", "long", "longitude"), ()),
}
_HEIGHTS = ("alt", "altitude", "altitudemsl", "altmsl", "ele", "elevation", "height", "z")
_PLAIN = re.compile(r"(field|msg|pose|transform|translation|position|pos|point|local|rs|r|p|t)*")
_NOT_POSITION = re.compile(
    r"\b([vqawb]|b[wa]|d|e|vel\w*|speed|acc\w*|gyro?\w*|mag\w*|quat\w*|ori\w*|rot\w*|ang\w*|omega"
    r"|twist|linear|rate|bias|cov\w*|var\w*|std\w*|sigma|err\w*|force|torque|delta|valid|reset)\b"
)


@dataclass(frozen=True)
class Name:
    words: tuple[str, ...]
    unit: str | None
    """A key of SECONDS, METRES or DEGREES, or whatever else stood in brackets."""

    @property
    def joined(self) -> str:
        return "".join(self.words)


@dataclass(frozen=True)
class PositionColumns:
    """Columns that together give a position."""

    columns: tuple[int, ...]
    frame: Frame
    plain: bool
    """Named as the position itself (``px``), not as somebody's view of it (``est_x``)."""


def parse(name: str) -> Name:
    text = unicodedata.normalize("NFKC", name).strip("#% ")
    unit = None
    if bracket := re.search(r"[(\[]([^)\]]*[^\d)\]][^)\]]*)[)\]]$", text):
        written = bracket[1].strip().lower().replace("°", "deg")
        unit, text = _UNITS.get(written, written), text[: bracket.start()]
    text = re.sub(r"(?i)(?<=position)\[([012])\]", lambda index: " " + "xyz"[int(index[1])], text)
    text = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).lower()
    words = re.findall(r"[^\W_]+", text)
    if words[-2:] in (["m", "s"], ["m", "s2"]):
        return Name(tuple(words[:-2]), "m/s")
    if unit is None and words and words[-1] in _UNITS and (len(words) > 1 or len(words[0]) > 2):
        unit = _UNITS[words.pop()]
    elif unit is None and (glued := re.fullmatch(r"(time(?:stamp)?)([mun]s)", "".join(words))):
        words, unit = [glued[1]], glued[2]
    return Name(tuple(words), unit)


def time_columns(names: list[Name]) -> list[int]:
    """The columns that may hold the time, likeliest first."""

    def rank(name: Name) -> int | None:
        if name.joined in _TIME_NAMES and (name.joined or name.unit in SECONDS):
            return _TIME_NAMES.index(name.joined)
        if re.search("time|stamp|utc|epoch|elapsed", name.joined):
            return len(_TIME_NAMES)
        return len(_TIME_NAMES) + 1 if name.joined == "date" else None

    ranks = {index: found for index, name in enumerate(names) if (found := rank(name)) is not None}
    return sorted(ranks, key=lambda index: (ranks[index], names[index].unit != "s", index))


def vehicle_columns(names: list[Name]) -> list[int]:
    return [index for index, name in enumerate(names) if _VEHICLE.fullmatch(name.joined)]


def position_groups(names: list[Name]) -> list[PositionColumns]:
    groups: list[PositionColumns] = []
    for frame, axes in _AXES.items():
        stems: dict[str, dict[int, list[int]]] = {}
        for index, name in enumerate(names):
            if "/" in (name.unit or ""):
                continue
            for axis, spellings in enumerate(axes):
                if (stem := _stem(name.words, spellings)) is not None:
                    stems.setdefault(stem, {}).setdefault(axis, []).append(index)
        for stem, found in stems.items():
            needed = {0, 1, 2} if frame == "ned" else {0, 1}
            if not needed <= found.keys() or _NOT_POSITION.search(stem):
                continue
            stem = stem.replace(" ", "")
            height = found.get(2) or _height(names, stem)
            for copy, pair in enumerate(zip(found[0], found[1], strict=False)):
                columns = (*pair, *height[copy : copy + 1])
                groups.append(PositionColumns(columns, frame, bool(_PLAIN.fullmatch(stem))))
    down = [set(group.columns[:2]) for group in groups if group.frame == "ned"]
    return [g for g in groups if g.frame == "ned" or set(g.columns[:2]) not in down]


def _stem(words: tuple[str, ...], spellings: tuple[str, ...]) -> str | None:
    """The name without its axis: "pos" for ``pos_x``, ``x_pos`` and ``posx``."""
    for index, word in enumerate(words):
        for spelling in spellings:
            glued = re.fullmatch(rf"([a-z]?|pos|position|gps){spelling}(|pos|\d)", word)
            if glued:
                return " ".join(
                    filter(None, [*words[:index], *glued.groups(), *words[index + 1 :]])
                )
    return None


def _height(names: list[Name], stem: str) -> list[int]:
    spellings = [form for word in _HEIGHTS for form in (stem + word, word + stem)]
    joined = [name.joined for name in names]
    return [joined.index(form) for form in (*spellings, *_HEIGHTS[:-1]) if form in joined][:1]


def qualified_heights(names: list[Name]) -> list[int]:
    """Heights such as ``baroaltitude``, with those above the sea first."""
    found = [
        index
        for index, name in enumerate(names)
        if re.search(r"altitude|\balt\b|height", text := " ".join(name.words))
        and not _NOT_POSITION.search(text)
        and name.unit in (None, *METRES)
    ]
    return sorted(found, key=lambda index: not re.search("sea|msl|geo|gps", names[index].joined))


def hemisphere_columns(names: list[Name]) -> dict[int, int]:
    """By axis, a column of N and S, or of E and W."""
    ending = r"(dir|direction|ref|ns|ew|hem\w*)"
    patterns = f"ns|lat(itude)?{ending}", f"ew|lon(gitude)?{ending}"
    return {
        axis: index
        for axis, pattern in enumerate(patterns)
        for index, name in enumerate(names)
        if re.fullmatch(pattern, name.joined + ("s" if name.unit == "s" else ""))
    }
