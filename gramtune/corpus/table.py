"""Manifests in CSV or TSV, as spreadsheets save them."""

import csv
import io
import itertools
import re
from typing import Any

from gramtune.corpus.rows import TIMES, Row, Rows, field_of, find_fields, located
from gramtune.errors import InputError

MAX_TITLE_LINES = 50
_SEPARATORS = ",;\t|"
_TOTALS = ("total", "totals", "grand total", "sum")
_QUOTING = 'Put the cell in double quotes, and write a quote inside it as ""'


def read_table(text: str, file: str) -> Rows:
    lines = io.StringIO(text)
    title_lines, separator = _find_header(list(itertools.islice(lines, MAX_TITLE_LINES + 1)), file)
    lines.seek(0)
    reader = csv.reader(
        itertools.islice(lines, title_lines, None),
        delimiter=separator,
        skipinitialspace=True,
        strict=True,
    )
    line = title_lines + 1
    try:
        header = next(reader)
        columns = find_fields(tuple(header))
        line += 1
        for cells in reader:
            # Joining tables repeats the header.
            if cells != header and any(map(str.strip, cells)):
                try:
                    yield Row(line, _fields(cells, columns, len(header), separator))
                except InputError as error:
                    yield located(error, file, line)
            line = title_lines + reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"a cell's quotes do not pair ({error})", _QUOTING, file, line) from error
    except InputError as error:
        raise located(error, file, line) from error


def _find_header(lines: list[str], file: str) -> tuple[int, str]:
    """The first line, and the separator, that together name the most fields."""
    headers = {
        (number, separator): set(map(field_of, line.split(separator))) - {None}
        for number, line in enumerate(lines)
        for separator in _SEPARATORS
    }
    usable = [place for place, fields in headers.items() if fields & {"audio_filepath", "nbest"}]
    if not usable:
        problem = f"has no header with a column audio_filepath in its first {MAX_TITLE_LINES} lines"
        raise InputError(problem, "Start with a row such as audio_filepath,text,meaning", file)
    return max(usable, key=lambda place: len(headers[place]))


def _fields(
    cells: list[str], columns: dict[str, int], width: int, separator: str
) -> dict[str, Any]:
    if len(cells) <= max(columns.values()) or any(map(str.strip, cells[width:])):
        problem = f"the row has {len(cells)} cells and the header {width}"
        remedy = f"Give it a cell for each column, with quotes round any that holds {separator!r}"
        raise InputError(problem, remedy)
    fields = {field: cells[column].strip() for field, column in columns.items()}
    if fields.get("audio_filepath", "").lower().rstrip(":") in _TOTALS:
        raise InputError("the row is a total, not a recording", "Delete it")
    for field in TIMES:
        if "," in fields.get(field, ""):
            fields[field] = _with_decimal_point(field, fields[field], separator)
    return fields


def _with_decimal_point(field: str, number: str, separator: str) -> str:
    # Spreadsheets save with semicolons just where the comma is the decimal mark.
    if separator != ";" and re.fullmatch(r"[1-9]\d{0,2},\d{3}", number):
        problem = f"{field} {number} may have a decimal comma or a thousands separator"
        raise InputError(problem, f"Write {number.replace(',', '.')} or {number.replace(',', '')}")
    if re.fullmatch(r"\d{1,3}(,\d{3})+\.\d+", number):
        return number.replace(",", "")
    if re.fullmatch(r"(\d*|\d{1,3}([.\s]\d{3})+),\d+", number):
        return re.sub(r"[.\s]", "", number).replace(",", ".")
    return number
