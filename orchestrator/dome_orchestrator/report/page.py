"""One HTML page that works offline, from a headline and a list of blocks. All text stays text."""

import base64
import hashlib
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib.resources import files
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING

from dome_orchestrator.files.disk import write_file
from dome_orchestrator.files.markup import escape
from dome_orchestrator.files.text import number

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Stats:
    """A row of large figures, by label."""

    values: Mapping[str, object]


@dataclass(frozen=True)
class Table:
    """A cell is text, a number, None for a dash, or a bool for a tick or a cross."""

    columns: Sequence[str]
    rows: Sequence[Sequence[object]]
    caption: str = ""


@dataclass(frozen=True)
class Picture:
    """A figure, which is also saved beside the page as figures/NAME.svg and .png."""

    name: str
    figure: Figure
    caption: str = ""


Block = str | Heading | Stats | Table | Picture
"""A plain string is a paragraph."""


def write_page(
    path: Path, title: str, headline: str, blocks: Sequence[Block], *, ok: bool | None = None
) -> Path:
    """``headline`` answers "did it work?" in a sentence, and ``ok`` marks it as a yes or a no."""
    parts = [banner(title, headline, ok)]
    used: set[str] = set()
    for are_pictures, group in groupby(blocks, lambda block: isinstance(block, Picture)):
        inner = "".join(
            _picture(block, path.parent / "figures", used)
            if isinstance(block, Picture)
            else block_html(block)
            for block in group
        )
        parts.append(f'<div class="grid">{inner}</div>' if are_pictures else inner)
    write_file(path, document(title, "".join(parts)), parents=True)
    return path


def asset(name: str) -> str:
    return (files("dome_orchestrator.report") / "assets" / name).read_text(encoding="utf-8")


def document(title: str, body: str, script: str = "", *, live: bool = False) -> str:
    """The page around ``body``. Its policy lets it run ``script`` alone and fetch nothing."""
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    policy = (
        "default-src 'none'; style-src 'unsafe-inline'; img-src data: blob:; "
        f"script-src 'sha256-{digest}'" + ("; connect-src 'self'" if live else "")
    )
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        f'<meta http-equiv="Content-Security-Policy" content="{policy}">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f'<link rel="icon" href="data:,"><title>{escape(title)}</title>'
        f"<style>{asset('page.css')}</style></head>\n<body><main>{body}</main>\n"
        f"<script>{script}</script></body></html>\n"
    )


def banner(title: str, headline: str, ok: bool | None) -> str:
    verdict = {True: "good", False: "bad", None: "plain"}[None if ok is None else bool(ok)]
    return (
        f'<header class="{verdict}"><p class="title">{escape(title)}</p>'
        f"<h1>{escape(headline)}</h1></header>"
    )


def block_html(block: str | Heading | Stats | Table) -> str:
    match block:
        case Heading(text):
            return f"<h2>{escape(text)}</h2>"
        case Stats(values):
            tiles = "".join(
                f"<div><dt>{escape(label)}</dt><dd>{_cell(value)}</dd></div>"
                for label, value in values.items()
            )
            return f'<dl class="stats">{tiles}</dl>'
        case Table():
            return _table(block)
    return f"<p>{escape(block)}</p>"


def _cell(value: object) -> str:
    value = value.item() if hasattr(value, "item") else value
    if isinstance(value, bool):
        return '<b class="yes">✓ yes</b>' if value else '<b class="no">✗ no</b>'
    if value is None or isinstance(value, int | float):
        return number(value) if value is not None and math.isfinite(value) else "\u2013"
    return escape(str(value))


def _table(table: Table) -> str:
    worded = {
        i for row in table.rows for i, cell in enumerate(row) if isinstance(cell, str) and cell
    }

    def line(tag: str, cells: Sequence[object]) -> str:
        inner = (
            (f'<{tag} class="words">' if i in worded else f"<{tag}>") + f"{_cell(cell)}</{tag}>"
            for i, cell in enumerate(cells)
        )
        return f"<tr>{''.join(inner)}</tr>"

    caption = f"<caption>{escape(table.caption)}</caption>" if table.caption else ""
    return (
        f'<div class="table"><table>{caption}<thead>{line("th", table.columns)}</thead>'
        f"<tbody>{''.join(line('td', row) for row in table.rows)}</tbody></table></div>"
    )


def _picture(picture: Picture, folder: Path, used: set[str]) -> str:
    from dome_orchestrator.report.figures import render

    name = re.sub(r"[^\w-]+", "-", picture.name.lower()).strip("-")[:60] or "figure"
    while name in used:
        name += "_"
    used.add(name)
    sources = {}
    for kind, media in (("svg", "image/svg+xml"), ("png", "image/png")):
        content = render(picture.figure, kind)
        write_file(folder / f"{name}.{kind}", content, parents=True)
        sources[kind] = f"data:{media};base64,{base64.b64encode(content).decode()}"
        # The first drawing settled the layout, which is the slow part.
        picture.figure.set_layout_engine("none")
    links = "".join(
        f'<a download="{name}.{kind}" href="{source}">{kind.upper()}</a>'
        for kind, source in sources.items()
    )
    return (
        f'<figure><img alt="{escape(picture.caption or picture.name)}" src="{sources["svg"]}">'
        f'<figcaption><span>{escape(picture.caption)}</span><span class="save">{links}</span>'
        "</figcaption></figure>"
    )
