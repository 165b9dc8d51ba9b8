"""Writing tables so that text stays text when a spreadsheet opens them."""

import io
import re
from collections.abc import Mapping
from pathlib import Path

import pandas as pd

FORMATS = ".csv", ".tsv", ".xlsx", ".parquet"
# A spreadsheet runs a cell that starts with one of these; a lone sign is harmless.
_FORMULA = r"'*(\s*[=+\-@]|[\t\r])[\s\S]"


def write_table(path: Path, frame: pd.DataFrame, sheet: str) -> None:
    """Write one of `FORMATS`, by the path's extension."""
    suffix = path.suffix.lower()
    if suffix == ".parquet":
        frame.to_parquet(path, index=False)
    elif suffix == ".xlsx":
        path.write_bytes(workbook({sheet: frame}))
    else:
        frame = guarded(frame)
        for name in frame.select_dtypes("float"):  # whole numbers with gaps would gain a ".0"
            frame[name] = frame[name].convert_dtypes()
        frame.to_csv(path, sep="\t" if suffix == ".tsv" else ",", index=False)


def workbook(sheets: Mapping[str, pd.DataFrame]) -> bytes:
    from openpyxl.utils.exceptions import IllegalCharacterError

    content = io.BytesIO()
    writer = pd.ExcelWriter(content, engine="openpyxl")
    for name, frame in sheets.items():
        try:
            frame.to_excel(writer, sheet_name=name, index=False, freeze_panes=(1, 0))
        except IllegalCharacterError:
            raise ValueError("A workbook cannot hold control characters: write a .csv.") from None
        sheet = writer.sheets[name]
        for column in sheet.columns:
            texts = [cell for cell in column if isinstance(cell.value, str)]
            for cell in texts:
                cell.data_type = "s"  # openpyxl takes "=1+1" for a formula
            longest = max((len(cell.value) for cell in texts), default=0)
            sheet.column_dimensions[column[0].column_letter].width = min(max(12, longest + 2), 60)
    writer.close()
    return content.getvalue()


def guarded(frame: pd.DataFrame) -> pd.DataFrame:
    """Put an apostrophe before any text that a spreadsheet would run as a formula."""

    def guard(cell: object) -> object:
        return f"'{cell}" if isinstance(cell, str) and re.match(_FORMULA, cell) else cell

    frame = frame.copy()
    for column in frame.select_dtypes(exclude=["number", "bool", "datetime", "datetimetz"]):
        frame[column] = frame[column].map(guard)
    return frame.rename(columns=guard)


def unguard(text: str) -> str:
    """Undo the apostrophe that `guarded` adds."""
    return text[1:] if re.match("'" + _FORMULA, text) else text
