"""Rows and headings of a table, as spreadsheets and other programs save it."""

import csv
import re
from collections.abc import Iterable, Iterator

from resine.core.errors import OptionError
from resine.files.text import plain

Row = tuple[int, list[str]]  # a line's number and its cells

MOST_TITLE_ROWS = 50

_DELIMITERS = ";\t|, "  # Commas and spaces come last, because numbers and headings hold them too.
_LONGEST_SAMPLE = 1000


def delimiter_of(line: str) -> str:
    """From one typical line, since titles and remarks do not follow the table's pattern."""
    sniffer = csv.Sniffer()
    sniffer.preferred = list(_DELIMITERS)
    try:
        return sniffer.sniff(line[:_LONGEST_SAMPLE], _DELIMITERS).delimiter
    except csv.Error:
        return ","  # The line is a single cell.


def rows_of(lines: Iterable[str], delimiter: str, first_number: int = 1) -> Iterator[Row]:
    """Without the empty cells that end a row."""
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    for row in reader:
        cells = [plain(cell).strip("'\" ").rstrip(",") for cell in row]
        while cells and not cells[-1]:
            cells.pop()
        yield first_number - 1 + reader.line_num, cells


def words_of(heading: str) -> list[str]:
    """From "startTime (ms)" come start, time and ms."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])(?!(?<=k)Hz|(?<=m)S\b|(?<=d)B)", " ", heading)
    return re.findall(r"f0|[a-z]+", spaced.lower())


def check_width(cells: list[str], header: list[str]) -> None:
    if len(cells) > len(header):
        raise OptionError(
            "it has more values than the header has names; with decimal commas, put semicolons "
            "between the columns"
        )
