"""Makes any text fit for XML, SVG and HTML."""

import html
import re

_FORBIDDEN = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
"""Control characters, and the surrogates that stand for a file name's undecodable bytes."""


def legible(text: str) -> str:
    r"""Characters that these formats cannot hold are spelt out, as in ``\x1b``."""
    return _FORBIDDEN.sub(lambda match: ascii(match[0])[1:-1], text)


def escape(text: str) -> str:
    return html.escape(legible(text))
