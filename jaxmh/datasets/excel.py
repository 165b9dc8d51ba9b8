"""Excel workbooks."""

import re
import zipfile
from collections.abc import Iterator
from pathlib import Path

import pandas as pd
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from jaxmh.datasets import limits
from jaxmh.datasets.grid import Options, Row, frame_from_rows

_FILLED_CELL = re.compile(rb'\sr="([A-Z]{1,3})(\d+)"[^<>]*(?<!/)>')


def read_excel(path: Path, options: Options) -> pd.DataFrame:
    try:
        if zipfile.is_zipfile(path):  # the older .xls format cannot hold too many cells
            _check_size(path)
        with CalamineWorkbook.from_path(path) as workbook:
            return frame_from_rows(_rows(_choose_sheet(workbook, options.sheet)), options)
    except (CalamineError, zipfile.BadZipFile) as error:
        raise ValueError(f"this is not a readable Excel workbook ({error})") from error


def _check_size(path: Path) -> None:
    """Calamine allocates a sheet's whole rectangle, which one stray cell can make enormous."""
    with zipfile.ZipFile(path) as archive:
        limits.check_bytes(sum(member.file_size for member in archive.infolist()))
        for member in archive.namelist():
            if "worksheets/" not in member or not member.endswith(".xml"):
                continue
            rows, columns, tail = 0, 0, b""
            with archive.open(member) as sheet:
                while block := sheet.read(2**22):
                    cells, tail = _FILLED_CELL.findall(tail + block), block[-256:]
                    rows = max([rows, *(int(row) for _, row in cells)])
                    columns = max([columns, *map(_column_number, {name for name, _ in cells})])
                    limits.check_shape(rows, columns)


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**i for i, letter in enumerate(reversed(letters)))


def _choose_sheet(workbook: CalamineWorkbook, wanted: str | int | None) -> CalamineSheet:
    names = workbook.sheet_names
    if wanted is None:
        candidates = [
            sheet.name
            for sheet in workbook.sheets_metadata
            if sheet.visible == SheetVisibleEnum.Visible
        ]
    else:
        candidates = [name for name in names if name.casefold() == str(wanted).casefold()]
        candidates = candidates or [name for i, name in enumerate(names) if str(i) == str(wanted)]
    if not candidates:
        raise ValueError(f"there is no sheet {wanted!r}. The sheets are {names}")
    sheets = [workbook.get_sheet_by_name(name, load_merged_cells=True) for name in candidates]
    # The first sheet, unless it is only a cover or notes.
    largest = max(sheet.height * sheet.width for sheet in sheets)
    return next(sheet for sheet in sheets if 2 * sheet.height * sheet.width >= largest)


def _rows(sheet: CalamineSheet) -> Iterator[Row]:
    if sheet.start is None:
        return
    # A cell merged down a column shows its value in each of those rows.
    merged = {
        (top, left - sheet.start[1]): bottom
        for (top, left), (bottom, right) in sheet.merged_cell_ranges
        if left == right
    }
    carried: dict[int, tuple[int, str]] = {}
    for row, values in enumerate(sheet.iter_rows()):
        cells = list(map(_as_text, values))
        for column in range(len(cells) if merged else 0):
            if (row, column) in merged:
                carried[column] = merged[row, column], cells[column]
            elif column in carried and row <= carried[column][0]:
                cells[column] = carried[column][1]
        yield row + 1, cells


def _as_text(value: object) -> str:
    if not isinstance(value, float):
        return str(value)
    text = repr(value).removesuffix(".0")
    # A fourth decimal keeps 1.234 from passing for a thousand beside text with decimal commas.
    return text + "0" if text[-4:-3] == "." else text
