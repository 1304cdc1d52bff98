"""Which column of a table holds what, and in which unit."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain, compress
from math import isclose
from pathlib import Path
from unicodedata import normalize

from safegap import units
from safegap.drives.loggers import known_mapping
from safegap.drives.mapping import QUANTITIES, ColumnMapping, Heading, TimeHeading, read_mapping
from safegap.drives.summary_rows import without_summaries
from safegap.errors import ConfigError, DriveError, suggest
from safegap.signals import SIGNALS, Spec
from safegap.support.tables import CsvTable, RowBatch, normal_name, plain_numbers, read_table

MOST_ROWS_OF_UNITS = 5

_BRACKETED = re.compile(r"[\[(]([^\[(]+)[\])]\s*$")
_NUMBER = re.compile(r"[-+\s]*[.,]?\d[\d\s.,eE+-]*")


@dataclass
class Column:
    """A column of numbers, and how its cells become values in our unit."""

    table: CsvTable
    position: int
    spec: Spec
    factor: float
    words: dict[str, float] = field(default_factory=dict)
    where: list[tuple[int, set[str]]] = field(default_factory=list)
    unit_at: int | None = None
    implausible: int = 0
    """How many values have been left out for being out of range."""
    has_values: bool = False

    def in_every_row(self, batch: RowBatch) -> list[float] | None:
        """Its values, if every row has a plain one."""
        cells = batch.columns[self.position]
        return self._plain_values(cells) if all(cells) else None

    def add_to(self, name: str, batch: RowBatch, samples: list[dict[str, float]]) -> None:
        """Puts each row's value, if it has one, into that row's sample."""
        cells = batch.columns[self.position]
        if not (filled := list(filter(None, cells))):
            return
        if values := self._plain_values(filled):
            for sample, value in zip(compress(samples, cells), values, strict=True):
                sample[name] = value
            return
        for sample, row in compress(zip(samples, batch.rows, strict=True), cells):
            if (found := self._read(*row)) is None:
                continue
            if self.spec.allows(found):
                sample[name], self.has_values = found, True
            else:
                self.implausible += 1

    def _plain_values(self, cells: Sequence[str]) -> list[float] | None:
        """None if any cell needs a closer look."""
        spec, factor = self.spec, self.factor
        if self.words or self.where or self.unit_at is not None:
            return None
        if factor == 1:
            values = plain_numbers(cells, spec.low, spec.high) or []
        else:
            values = [number * factor for number in plain_numbers(cells) or ()]
        if values and (spec.whole or factor != 1):
            decisive = set(values) if spec.whole else (min(values), max(values))
            if not all(map(spec.allows, decisive)):
                return None
        self.has_values |= bool(values)
        return values or None

    def _read(self, line: int, cells: list[str]) -> float | None:
        for position, texts in self.where:
            if _folded(cells[position]) not in texts:
                return None
        cell = cells[self.position]
        if self.words and (value := self.words.get(_word(cell))) is not None:
            return value if value == value else None
        advice = "; give its number in the mapping's `values`" if self.words else ""
        if (number := self.table.number(cell, line, self.position, advice)) is None:
            return None
        if self.unit_at is None or not (theirs := cells[self.unit_at].strip()):
            return number * self.factor
        if (factor := units.factor(theirs, self.spec.unit)) is None:
            cause = f"'{theirs[:40]}' cannot be converted to {self.spec.unit}"
            raise self.table.error(line, self.unit_at, f"{cause}; choose the rows with `where`")
        return number * self.factor * factor


@dataclass
class Layout:
    table: CsvTable
    mapping: ColumnMapping
    mapping_path: Path | None
    """None if the headings were recognised."""
    time_at: int = 0
    seconds_a_unit: float | None = None
    """Of the time column, if its unit has been stated."""
    columns: dict[str, Column] = field(default_factory=dict)

    def position(self, heading: str) -> int:
        table, name = self.table, normal_name(heading)
        if name not in table.header:
            raise DriveError(f"{table.path}: no column '{heading}'{suggest(name, table.header)}")
        if table.header.count(name) > 1:
            raise DriveError(f"{table.path}: two columns are named '{heading}'")
        return table.header.index(name)


def open_table(path: Path, mapping_path: Path | None) -> CsvTable:
    expected = "a time_s column (for a logger's own headings, give --columns)"
    mapping = read_mapping(mapping_path) if mapping_path else None
    if mapping:
        expected = f"a '{mapping.time_heading.column}' column"
    return read_table(
        path,
        lambda header: _has_time(mapping, header) or bool(known_mapping(header)),
        expected,
        may_be_torn=True,
    )


def mapping_for(table: CsvTable, mapping_path: Path | None) -> tuple[ColumnMapping, Path | None]:
    """The user's mapping, unless it is for another logger and this table needs none."""
    known = known_mapping(table.header)
    if mapping_path:
        given = read_mapping(mapping_path)
        fits = _has_time(given, table.header) and any(
            normal_name(heading.column) in table.header for heading in given.headings.values()
        )
        if fits or not (known and known.signals):
            return given, mapping_path
    if known is None:
        raise DriveError(f"{table.path}: no column is named time_s; rename it, or map the columns")
    return known, None


def layout_of(table: CsvTable, mapping_path: Path | None) -> Layout:
    """Takes the rows that are not records, such as units and totals, out of the table."""
    layout = Layout(table, *mapping_for(table, mapping_path))
    if layout.mapping_path is None:
        if mapping_path:
            table.remark(f"{mapping_path} does not fit it, so it is read by its own headings")
        _check_headings(layout)
    time, headings = layout.mapping.time_heading, layout.mapping.headings
    layout.time_at = layout.position(time.column)
    unit_rows = _take_unit_rows(layout, [layout.position(h.column) for h in headings.values()])
    vehicle_at = layout.position(layout.mapping.vehicle) if layout.mapping.vehicle else 0
    table.rows = without_summaries(table.rows, layout.time_at, vehicle_at, table.remark)
    layout.seconds_a_unit = _time_factor(layout, time, unit_rows)
    for name, heading in headings.items():
        layout.columns[name] = _column(layout, name, heading, unit_rows)
    return layout


def _has_time(mapping: ColumnMapping | None, header: list[str]) -> bool:
    return bool(mapping and len(header) > 1 and normal_name(mapping.time_heading.column) in header)


def _check_headings(layout: Layout) -> None:
    table, signals = layout.table, layout.mapping.signals
    absent = [name for name in SIGNALS if name not in signals]
    unread = [name for name in table.header if name and name not in ("time_s", *signals)]
    if not signals:
        hint = "".join(f" ('{name}'{suggest(name, absent)})" for name in unread[:1])
        raise DriveError(
            f"{table.path}: no column is named after a signal, such as speed_mps{hint}"
        )
    for name in unread if layout.mapping.time == "time_s" else ():
        if hint := suggest(name, absent):
            table.remark(f"column '{name}' is not read{hint}")


def _take_unit_rows(layout: Layout, positions: list[int]) -> list[list[str]]:
    table = layout.table
    unit_rows: list[list[str]] = []
    for line, cells in table.rows:
        is_data = re.search(r"^\W*\d|\d:\d", cells[layout.time_at]) or any(
            _NUMBER.fullmatch(cells[position]) for position in positions
        )
        if is_data or len(unit_rows) == MOST_ROWS_OF_UNITS:
            table.rows = chain([(line, cells)], table.rows)
            break
        unit_rows.append([cell.strip(" [(]).") for cell in cells])
    return unit_rows


def _in_brackets(heading: str) -> list[str]:
    return [unit.replace("_", " ") for unit in _BRACKETED.findall(heading)]


def _time_factor(layout: Layout, time: TimeHeading, unit_rows: list[list[str]]) -> float | None:
    if time.unit:
        return _factor(layout, time.column, time.unit, "s") * time.scale
    for theirs in [*_in_brackets(time.column), *(row[layout.time_at] for row in unit_rows)]:
        if factor := units.factor(theirs, "s"):
            return factor * time.scale
    return None if time.scale == 1 else time.scale


def _column(layout: Layout, name: str, heading: Heading, unit_rows: list[list[str]]) -> Column:
    table, spec, position = layout.table, QUANTITIES[name], layout.position(heading.column)
    column = Column(table, position, spec, heading.scale)
    column.words = {_word(word): value for word, value in heading.values.items()}
    for other, texts in heading.where.items():
        wanted = texts if isinstance(texts, list) else [texts]
        column.where.append((layout.position(other), {_folded(str(t)) for t in wanted}))
    unit_column = heading.unit_column
    if table.header[position] == "value" and not heading.unit:
        unit_column = unit_column or next((u for u in ("unit", "units") if u in table.header), None)
    if unit_column:
        column.unit_at = layout.position(unit_column)
    elif theirs := heading.unit or next(iter(_in_brackets(heading.column)), None):
        column.factor *= _factor(layout, heading.column, theirs, spec.unit)
    else:
        factor = _factor_from_rows(layout, name, heading, unit_rows)
        if abs(heading.scale) == 1:
            column.factor *= factor
        elif factor != 1 and not isclose(abs(heading.scale), factor, rel_tol=0.02):
            # A scale that is not that very conversion may or may not include it.
            raise ConfigError(
                f"{layout.mapping_path}: column '{heading.column}' has a `scale` here and a unit "
                "in the file; give the `unit` of its cells once they are scaled"
            )
    return column


def _factor_from_rows(
    layout: Layout, name: str, heading: Heading, unit_rows: list[list[str]]
) -> float:
    ours, path = QUANTITIES[name].unit, layout.table.path
    position = layout.position(heading.column)
    stated = [row[position] for row in unit_rows if row[position].strip("-")]
    for theirs in stated:
        factor = units.factor(theirs, ours)
        if factor and factor != 1 and normal_name(heading.column) == name:
            raise DriveError(
                f"{path}: column {name} is in {ours} by its name but in {theirs} by the row of "
                "units; mend one of them, or give its `unit` in a column mapping"
            )
        if factor:
            return factor
    if stated and normal_name(heading.column) != name:
        # Rows with no known unit of time in them may hold descriptions and no units at all.
        if heading.scale == 1 and any(units.factor(row[layout.time_at], "s") for row in unit_rows):
            return _factor(layout, heading.column, stated[-1], ours)
        layout.table.remark(f"'{stated[-1]:.40}' under '{heading.column}' is no known unit")
    return 1.0


def _factor(layout: Layout, heading: str, theirs: str, ours: str) -> float:
    factor = units.factor(theirs, ours)
    if factor is None:
        raise ConfigError(
            f"{layout.mapping_path or layout.table.path}: column '{heading}': cannot convert "
            f"'{theirs}'; set `unit` in its column mapping to one of {units.examples(ours)}"
        )
    return factor


def _word(cell: str) -> str:
    """`Both ` and `both` are one word, and so are `-1` and `-1.0`."""
    try:
        return repr(float(cell.replace(",", ".")))
    except ValueError:
        return _folded(cell)


@lru_cache(maxsize=1024)
def _folded(text: str) -> str:
    return normalize("NFKC", text).strip(" \t\0").casefold()
