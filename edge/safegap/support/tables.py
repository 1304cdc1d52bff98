"""CSV files as people save them: any common separator, a title above the header, empty rows."""

import csv
import logging
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from functools import lru_cache
from io import StringIO
from itertools import chain, islice, takewhile, zip_longest
from math import isfinite
from operator import itemgetter
from pathlib import Path
from typing import Annotated, NamedTuple, TypeAlias
from unicodedata import normalize

import msgspec

from safegap.errors import DriveError
from safegap.support.files import lines_of, read_blocks

Row: TypeAlias = tuple[int, list[str]]
"""A line's number and its cells, as many as the header has."""
Blocks: TypeAlias = Iterator[tuple[int, str]]

SEPARATORS = ",;\t|"
LONGEST_PREAMBLE = 100
LARGEST = 1e300
BATCH_ROWS = 256
MOST_REMARKS = 20

_UNCLOSED = 'a quote (") opens here and is not closed on this row; close it or remove it'
_EMPTY = {"", "-", "na", "n/a", "#n/a", "nan", "none", "null", "∞", "-∞"}
_WORDS = {"true": 1.0, "yes": 1.0, "on": 1.0, "false": 0.0, "no": 0.0, "off": 0.0}
_COMMENT = re.compile(r"```|#(?!N/A|[A-Z/0]+[!?])")  # not a spreadsheet's #N/A or #REF!
_NUMBER = re.compile(r"[-+\d.,: ]*")
_STARTS_AS_NUMBER = re.compile(r'[ "]*[-+]?\.?\d')
_NO_DIGIT_FIRST = re.compile(r"\n(?![0-9])")
_FORMULA = re.compile(r"'*\s*[=+\-@]|'*[\t\r]")
_COMMA_COULD_GROUP = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
_GROUPED_BY_COMMAS = re.compile(r"[-+]?\d{1,3}(,\d{3})+\.\d*")
_GROUPED_BY_POINTS = re.compile(r"[-+]?\d{1,3}(\.\d{3})+,\d*")


log = logging.getLogger(__name__)


def normal_name(heading: str) -> str:
    """`Speed MPS ` and `speed_mps` name the same column."""
    return re.sub(r"[\s_-]+", "_", normalize("NFKC", heading).strip().lower())


def as_text(name: str) -> str:
    """A cell that a spreadsheet will not run as a formula."""
    return f"'{name}" if _FORMULA.match(name) else name


def from_text(cell: str) -> str:
    """The name that `as_text` was given."""
    return cell.removeprefix("'") if _FORMULA.match(cell) else cell


def plain_numbers(
    cells: Sequence[str], low: float = -LARGEST, high: float = LARGEST
) -> list[float] | None:
    """All at once, which is several times quicker. None unless each is a plain number in range."""
    decoder = _list_within(low, high)
    try:
        numbers = decoder.decode(f"[{','.join(cells)}]")
    except msgspec.DecodeError:  # JSON's numbers do not include `007` or `.5`.
        try:
            numbers = msgspec.convert(list(map(float, cells)), decoder.type)
        except (ValueError, msgspec.ValidationError):
            return None
    return numbers if len(numbers) == len(cells) else None  # A cell may hold a comma.


@lru_cache(maxsize=256)
def _list_within(low: float, high: float) -> msgspec.json.Decoder[list[float]]:
    return msgspec.json.Decoder(list[Annotated[float, msgspec.Meta(ge=low, le=high)]])


class RowBatch(NamedTuple):
    """Some rows of a table, and the same cells by column."""

    rows: list[Row]
    columns: list[tuple[str, ...]]


@dataclass
class CsvTable:
    path: Path
    header: list[str]
    """Each name in its normal form."""
    separator: str
    rows: Iterator[Row]
    remarks: list[str] = field(default_factory=list)
    """What the user should be told. A table is looked at several times, but read in full once."""

    def remark(self, text: str) -> None:
        if len(self.remarks) < MOST_REMARKS:
            is_last = len(self.remarks) == MOST_REMARKS - 1
            self.remarks.append(f"{text}; later remarks are not listed" if is_last else text)

    def log_remarks(self) -> None:
        for remark in self.remarks:
            log.warning("%s: %s", self.path, remark)

    def batches(self) -> Iterator[RowBatch]:
        while rows := list(islice(self.rows, BATCH_ROWS)):
            yield RowBatch(rows, list(zip(*map(itemgetter(1), rows), strict=True)))

    def number(self, cell: str, line: int, column: int, advice: str = "") -> float | None:
        """None for a cell that is empty or says that it has no value."""
        try:
            value = float(cell)
        except ValueError:
            return self._spelt_number(cell, line, column, advice)
        return value if isfinite(value) else None

    def _spelt_number(self, cell: str, line: int, column: int, advice: str) -> float | None:
        text = re.sub(r"[\s'\u2019]", "", normalize("NFKC", cell).lower()).replace("\u2212", "-")
        if text in _EMPTY:
            return None
        if text in _WORDS:
            return _WORDS[text]
        if self.separator == "," and _COMMA_COULD_GROUP.fullmatch(text):
            raise self.error(line, column, f"'{cell}' is ambiguous; write decimals with a point")
        if _GROUPED_BY_COMMAS.fullmatch(text):
            text = text.replace(",", "")
        elif _GROUPED_BY_POINTS.fullmatch(text):
            text = text.replace(".", "")
        try:
            value = float(text.replace(",", "."))
        except ValueError:
            raise self.error(line, column, f"{cell[:40]!r} is not a number{advice}") from None
        return value if isfinite(value) else None

    def error(self, line: int, column: int, cause: str) -> DriveError:
        return DriveError(f"{self.path}, line {line}, column {self.header[column]}: {cause}")


def read_table(
    path: Path, is_header: Callable[[list[str]], bool], expected: str, may_be_torn: bool = False
) -> CsvTable:
    """The header is the first row that `is_header` accepts; `expected` describes it for errors.

    A logger's file `may_be_torn` by a power cut. In any other, the last line counts as it stands.
    """
    blocks = read_blocks(path)
    for first, block in takewhile(lambda each: each[0] <= LONGEST_PREAMBLE, blocks):
        text = StringIO(block)
        for number, line in zip(range(first, LONGEST_PREAMBLE + 1), text, strict=False):
            for separator in sorted(SEPARATORS, key=line.count, reverse=True):
                header = _header(line, separator)
                if is_header(header):
                    table = CsvTable(path, header, separator, iter(()))
                    body: Blocks = chain([(number + 1, text.read())], blocks)
                    body = _without_torn_end(table, body) if may_be_torn else body
                    table.rows = chain.from_iterable(_rows_by_block(table, body))
                    return table
    raise DriveError(
        f"{path}: no header with {expected} in the first {LONGEST_PREAMBLE} lines "
        "(the file must be UTF-8 text, separated by commas, semicolons, tabs or bars)"
    )


def table_of_rows(
    name: str, header: Sequence[object], rows: Iterable[Sequence[object]]
) -> CsvTable:
    """Rows in memory, such as a DataFrame's. Their lines count from 1."""

    def text(cell: object) -> str:
        if isinstance(cell, timedelta):
            return repr(cell.total_seconds())
        written = str(cell)
        return "" if written in ("None", "nan", "NaT", "<NA>") else written

    lines = ((line, list(map(text, row))) for line, row in enumerate(rows, start=1))
    return CsvTable(Path(name), [normal_name(str(each)) for each in header], ",", lines)


def _header(line: str, separator: str) -> list[str]:
    reader = csv.reader([line.replace("\0", "?")], delimiter=separator, skipinitialspace=True)
    return [normal_name(cell) for cell in next(reader, [])]


def _rows_by_block(table: CsvTable, blocks: Blocks) -> Iterator[Iterable[Row]]:
    """Most tables hold only full rows that start with a number, and these need only splitting."""
    separator = table.separator
    for first, block in blocks:
        text = block.removesuffix("\n")
        rows = [line.split(separator) for line in text.split("\n")]
        is_odd = '"' in text or f"{separator} " in text or _NO_DIGIT_FIRST.search(f"\n{text}")
        if is_odd or set(map(len, rows)) != {len(table.header)}:
            rest = lines_of(chain([(first, block)], blocks))
            yield _rows(table, rest, first - 1)
            return
        yield enumerate(rows, first)


def _rows(table: CsvTable, lines: Iterator[str], above: int) -> Iterator[Row]:
    """`above` is the number of the line before these."""
    path, header, separator = table.path, table.header, table.separator
    names, line = header, above
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    try:
        for cells in reader:
            start, line, width = line + 1, above + reader.line_num, len(names)
            if (line > start or len(cells) < width) and _swallows_rows(cells, separator, width):
                raise DriveError(f"{path}, line {start}: {_UNCLOSED}")
            if not (cells and cells[0][:1].isdigit()):
                if _is_filler(cells):
                    continue
                if later := _later_header(cells, header):
                    names = later
                    _remark_on_added_columns(table, line, later)
                    continue
            if len(cells) != width:
                if "".join(cells[width:]).strip():
                    raise DriveError(
                        f"{path}, line {line}: {len(cells)} cells under {width} headings"
                    )
                cells = list(islice(chain(cells, [""] * width), width))
            if names is not header:
                by_name = dict(zip(names, cells, strict=True))
                cells = [by_name.get(name, "") for name in header]
            yield line, cells
    except csv.Error as error:
        cause = _UNCLOSED if above + reader.line_num > line + 1 else error
        raise DriveError(f"{path}, line {line + 1}: {cause}") from error


def _swallows_rows(cells: list[str], separator: str, width: int) -> bool:
    """Whether a quoted cell has run on over other cells, and is not just a note of two lines."""
    if cells and len(cells) < width and cells[-1].endswith("\n"):
        return True
    return any(
        sum(bool(_STARTS_AS_NUMBER.match(part)) for part in line.split(separator)) > 1
        for cell in cells
        for line in cell.split("\n")[1:]
    )


def _is_filler(cells: list[str]) -> bool:
    """An empty row or a comment."""
    text = "".join(cells).strip(" \t\0\x1a")
    return not text or bool(_COMMENT.match(text))


def _later_header(cells: list[str], header: list[str]) -> list[str] | None:
    """Where files were joined, or a logger was given other readings, the header comes again."""
    # The first cell settles it for most rows, at a fraction of the cost.
    if normal_name(cells[0].lstrip("\ufeff")) != header[0]:
        return None
    names = [header[0], *map(normal_name, cells[1:])]
    if all(new == old for new, old in zip_longest(names, header, fillvalue="")):
        return header
    return names if len(set(names) & set(header) - {""}) > 1 else None


def _remark_on_added_columns(table: CsvTable, line: int, later: list[str]) -> None:
    if added := ", ".join(name for name in later if name and name not in table.header):
        table.remark(f"line {line} adds columns, which are not read: {added:.200}")


def _without_torn_end(table: CsvTable, blocks: Blocks) -> Blocks:
    """A power cut leaves a last line with no newline: cells short, or its last number cut."""
    before, separator = "", table.separator
    for first, block in blocks:
        if not block.endswith("\n"):
            *_, above, line = f"\n{before}{block}".split("\n")
            whole = _whole_cells(line, above, separator)
            if left_out := line.removeprefix(whole).strip(f"{separator} \0\x1a"):
                table.remark(f"'{left_out:.40}' ends it with no newline; left out as cut short")
            block = block.removesuffix(line) + whole
        yield first, block
        before = block


def _whole_cells(line: str, above: str, separator: str) -> str:
    if line.count(separator) < above.count(separator):
        return ""
    head, _, last = line.rpartition(separator)
    shorter = len(last) < len(above.rstrip().rpartition(separator)[2])
    return head if shorter and _NUMBER.fullmatch(last) else line
