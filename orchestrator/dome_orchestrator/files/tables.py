"""Tables as people save them: any common separator, decimal commas, titles, padding, empty rows.

``read_table`` is all that most callers need. ``TextTable`` also tells what it found and reads
chosen columns only. PyArrow parses; the work here is to find where the table is and its dialect.
"""

import csv
import mmap
import re
from collections import Counter
from collections.abc import Sequence
from functools import reduce
from itertools import islice, zip_longest
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from dome_bus.errors import BadInput

SAMPLE_BYTES = 1 << 17
SAMPLE_LINES = 200
COMMENT_MARKS = ("#", "%", "//", "```")
NUMBER = r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$"
_NUMBER_LIKE = re.compile(r"[-+\u2212]?(\d[\d.,\xa0\u202f]*(?<!,)|[.,]\d+)([eE][-+]?\d+)?")
_SPREADSHEET_ERROR = re.compile(r"#(DIV/0!|N/A|NAME\?|NUM!|REF!|VALUE!)")
_WORD = re.compile(r"[^\s,]+(?:\s+[(\[][^)\]]*[)\]])?")
_UNIT = re.compile(r"[(\[].*[)\]]|.*[/^°%].*|-|[nuµmck]?[smgWJKN]|sec|deg(rees)?|rad|ft|Hz|Pa")


def read_table(path: Path) -> pa.Table:
    """Read CSV or Parquet. A column that is not all numbers stays text, and no row is lost."""
    if is_parquet(path):
        return read_parquet(path)
    text = TextTable(path)
    table = text.read()
    if text.damaged:
        raise BadInput(
            f"{path}, line {text.line_of(text.damaged[0])}: this row does not have "
            f"{len(text.names)} cells, as the others do. Mend it or remove it."
        )
    return table.filter(reduce(pc.or_, map(pc.is_valid, table.columns)))


def read_bytes(path: Path, size: int = -1) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(size)
    except OSError as error:
        raise BadInput(f"{path}: cannot be read: {error.strerror}.") from None


def is_parquet(path: Path) -> bool:
    return read_bytes(path, 4) == b"PAR1"


def read_parquet(path: Path) -> pa.Table:
    from pyarrow.parquet import ParquetFile

    try:
        return ParquetFile(path).read()
    except (pa.ArrowException, OSError) as error:
        raise BadInput(f"{path}: not a readable Parquet file: {error}") from None


def parse_numbers(text: pa.ChunkedArray, decimal: str = ".") -> pa.ChunkedArray:
    """Text as numbers, null where it is none. Whole numbers stay exact, for nanosecond stamps."""
    if not pc.all(pc.string_is_ascii(text)).as_py():
        text = pc.replace_substring(pc.utf8_normalize(text, "NFKC"), "\u2212", "-")
    if decimal == "," and pc.any(pc.match_substring(text, ",")).as_py():
        text = pc.replace_substring(pc.replace_substring(text, ".", "?"), ",", ".")
    elif decimal == ",":
        # Among decimal commas, 1.234 may well be a thousand and more.
        grouped = pc.match_substring_regex(text, r"^-?\d{1,3}(\.\d{3})*$")
        if pc.all(grouped).as_py():
            text = pc.replace_substring(text, ".", "?")
    text = pc.if_else(pc.match_substring_regex(text, NUMBER), text, None)
    try:
        return text.cast(pa.int64())
    except pa.ArrowInvalid:
        return text.cast(pa.float64())


class TextTable:
    """A table in a text file. Without a header its columns are named "1", "2" and so on."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.damaged: list[str] = []
        """The rows that ``read`` left out for having too many or too few cells."""
        self._data = _utf8(path)
        lines = self._data[:SAMPLE_BYTES].splitlines(keepends=True)
        if len(self._data) > SAMPLE_BYTES:
            lines.pop()
        head = [line.decode().strip("\r\n") for line in lines]
        content = (
            (index, line)
            for index, line in enumerate(head)
            if line.strip(' \t,;|"') and not _is_comment(line)
        )
        body = list(islice(content, SAMPLE_LINES))
        if not body:
            raise BadInput(f"{path}: the file is empty, or holds only comments.")
        self.separator = _find_separator([line for _, line in body])
        rows = {index: _split(line, self.separator) for index, line in body}
        rows = {index: row for index, row in rows.items() if _count_numbers(row)}
        if not rows:
            raise BadInput(f"{path}: no rows of numbers were found.")
        self._width = _usual([len(row) for row in rows.values()])
        numbers = _usual([_count_numbers(row) for row in rows.values()])
        filled = _usual([len(_trimmed(row)) for row in rows.values()])
        rows = {
            index: row
            for index, row in rows.items()
            if len(row) >= filled and 2 * _count_numbers(row) >= numbers
        } or rows
        first = min(rows)
        self.decimal = self._find_decimal([cell for row in rows.values() for cell in row])
        self.sample = list(rows.values())
        """The first rows, as text."""
        counter = [int(row[0]) for row in self.sample if re.fullmatch(r"\d{1,9}", row[0])]
        self.numbered = len(counter) == len(rows) > 2 and bool(np.median(np.diff(counter)) == 1)
        """Whether the first column counts the rows."""
        header_line, names = _find_header(head[:first], self.separator, filled, self.numbered)
        self.has_header = bool(names)
        self.header_is_comment = self.has_header and _is_comment(head[header_line])
        used = min(self._width, max(len(names), *(len(_trimmed(row)) for row in rows.values())))
        names += [""] * used
        self.names = [name or str(index + 1) for index, name in enumerate(names[:used])]
        self._start = sum(map(len, lines[: header_line + 1 if self.has_header else first]))

    def read(self, columns: Sequence[int] | None = None) -> pa.Table:
        """Parse the columns at these indices, or all of them."""
        wanted = list(range(len(self.names)) if columns is None else columns)
        body = memoryview(self._data)[self._start :]
        table = self._parse(body, wanted, self._width, give_up=True)
        if table is None:
            even = b"\n".join(map(self._even, bytes(body).splitlines())) + b"\n"
            table = self._parse(memoryview(even), wanted, len(self.names), give_up=False)
        assert table is not None
        tidy = [self._tidy(column) for column in table.columns]
        return pa.Table.from_arrays(tidy, [self.names[index] for index in wanted])

    def line_of(self, text: str) -> int:
        """The number of the first line below the header that holds ``text``."""
        pattern = rb"\s+".join(map(re.escape, text.encode().split()))
        found = re.compile(pattern).search(self._data, self._start)
        return len(self._data[: (found.start() if found else self._start) + 1].splitlines())

    def _parse(
        self, body: memoryview, wanted: list[int], width: int, give_up: bool
    ) -> pa.Table | None:
        """With ``give_up``, None as soon as the rows turn out to need evening."""
        self.damaged = []

        def skip(row: pyarrow.csv.InvalidRow) -> str:
            if row.text.strip(' \t,;|"') and not _is_comment(row.text):
                self.damaged.append(row.text)
            return "skip"

        padded = self.separator == " " and max(map(self._data.find, (b"  ", b"\t"))) >= 0
        if give_up and padded:
            return None
        # Arrow's threads get nothing of Python's: dropping it during exit aborts the process.
        owned = pa.allocate_buffer(len(body))
        memoryview(owned).cast("B")[:] = body
        names = [str(index) for index in range(width)]
        try:
            return pyarrow.csv.read_csv(
                owned,
                pyarrow.csv.ReadOptions(column_names=names, use_threads=give_up),
                pyarrow.csv.ParseOptions(
                    delimiter=self.separator, invalid_row_handler=None if give_up else skip
                ),
                pyarrow.csv.ConvertOptions(
                    include_columns=[str(index) for index in wanted],
                    decimal_point=self.decimal,
                    strings_can_be_null=True,
                    true_values=["True", "true"],
                    false_values=["False", "false"],
                ),
            )
        except pa.ArrowInvalid as error:
            if give_up:
                return None
            raise BadInput(f"{self.path}: not a readable table: {error}") from None

    def _even(self, line: bytes) -> bytes:
        """Drop padding and spare separators, and a stray quote that would swallow later rows."""
        if line.count(b'"') % 2:
            line = line.replace(b'"', b"'")
        if self.separator == " ":
            return b" ".join(line.split())
        separator = self.separator.encode()
        line = line.replace(separator + b' "', separator + b'"').rstrip(b" ")
        spare = line.count(separator) + 1 - len(self.names)
        return line.removesuffix(separator * spare)

    def _tidy(self, column: pa.ChunkedArray) -> pa.ChunkedArray:
        if not pa.types.is_string(column.type):
            return column
        text = pc.utf8_trim_whitespace(column)
        # No Python scalars: they make PyArrow import pandas, which takes longer than most reads.
        filled = pc.utf8_length(text).cast(pa.bool_())
        text = pc.if_else(filled, text, pa.nulls(len(text), pa.string()))
        if not any(_NUMBER_LIKE.fullmatch(cell or "0") for cell in text[:20].to_pylist()):
            return text
        numbers = parse_numbers(text, self.decimal)
        return numbers if numbers.null_count == text.null_count else text

    def _find_decimal(self, cells: list[str]) -> str:
        numbers = [cell for cell in cells if _NUMBER_LIKE.fullmatch(cell)]
        marks = [re.sub(r"[^.,]", "", cell)[-1:] for cell in numbers]
        if self.separator == ",":
            sure = any(re.fullmatch(r"-?\d+,(\d{1,2}|\d{4,})", cell) for cell in numbers)
            return "," if sure else "."
        if not any(marks):
            return "," if re.search(rb"\d,\d", self._data) else "."
        plain_comma = any(re.search(r",(\d{1,2}|\d{4,})$", cell) for cell in numbers)
        return "," if plain_comma or marks.count(",") > marks.count(".") else "."


def _utf8(path: Path) -> bytes | mmap.mmap:
    start = read_bytes(path, SAMPLE_BYTES)
    if b"\0" in start[:64]:
        raise BadInput(f"{path}: not UTF-8 text. If it is a table, save it as CSV in UTF-8.")
    data: bytes | mmap.mmap = start
    if len(start) == SAMPLE_BYTES:
        with path.open("rb") as file:
            data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    if np.frombuffer(data, np.uint8).max(initial=0) < 128:
        return data
    return str(data, "utf-8-sig", "replace").encode()


def _find_header(
    above: list[str], separator: str, width: int, numbered: bool
) -> tuple[int, list[str]]:
    """The header's last line, and its names with any row of units joined on."""
    found: dict[int, list[str]] = {}
    merit = {}
    for index, line in enumerate(above):
        comment = _is_comment(line)
        text = line.lstrip("#%/ ") if comment else line
        # A header in a comment is often separated differently from the rows.
        for mark in (separator, ",", " ") if comment else (separator,):
            names = _WORD.findall(text.rpartition(": ")[2]) if mark == " " else _split(text, mark)
            if numbered and len(names) == width - 1 and not comment:
                names = ["", *names]  # R names no column for its row numbers.
            # Spare words could be anywhere in the line, and would shift the names.
            fits = len(names) == width or (len(names) > width and mark != " ")
            if fits and any(names) and 2 * _count_numbers(names) < width:
                found[index] = names
                merit[index] = (2 * sum(map(bool, names)) > width, mark == separator, index)
                break
    if not found:
        return -1, []
    last = max(found)
    units = [cell for cell in found[last] if cell]
    if last - 1 in found and 2 * sum(bool(_UNIT.fullmatch(unit)) for unit in units) > len(units):
        bare = [unit.strip("()[]-") for unit in found[last]]
        names = [
            f"{name} ({unit})" if unit and not name.endswith((")", "]")) else name
            for name, unit in zip_longest(found[last - 1], bare, fillvalue="")
        ]
        return last, _trimmed(names)
    best = max(found, key=merit.__getitem__)
    return best, _trimmed(found[best])


def _is_comment(line: str) -> bool:
    return line.lstrip().startswith(COMMENT_MARKS) and not _SPREADSHEET_ERROR.match(line)


def _split(line: str, separator: str) -> list[str]:
    if separator == " ":
        return line.split()
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    return [cell.strip() for cell in cells]


def _trimmed(row: list[str]) -> list[str]:
    return row[: max((index + 1 for index, cell in enumerate(row) if cell), default=0)]


def _count_numbers(row: list[str]) -> int:
    return sum(bool(_NUMBER_LIKE.fullmatch(cell)) for cell in row)


def _usual(counts: list[int]) -> int:
    """The commonest count, and of equals the largest."""
    return max(Counter(counts).items(), key=lambda entry: entry[::-1])[0]


def _find_separator(lines: list[str]) -> str:
    lines = lines[-20:]

    def share_of_numbers(separator: str) -> float:
        rows = [row for line in lines if len(row := _split(line, separator)) > 1]
        if 2 * len(rows) < len(lines):
            return 0.0
        return sum(map(_count_numbers, rows)) / sum(map(len, rows))

    # A comma may be a decimal mark, so it is the separator only where no other will do.
    best = next((mark for mark in ";|\t," if share_of_numbers(mark)), ",")
    return " " if best in "\t," and share_of_numbers(" ") > share_of_numbers(best) else best
