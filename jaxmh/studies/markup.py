"""Tables as terminal text, Markdown, LaTeX and HTML. Every user's name is escaped here."""

import re
import shutil
import textwrap
from collections.abc import Iterable
from functools import cache
from typing import Any

import jinja2
from pylatexenc.latexencode import UnicodeToLatexEncoder

from jaxmh.studies.tables import Entry, Table

_LATEX_WIDTH, _LATEX_ROWS = 160, 40  # characters and rows that fit on a landscape page
_LATEX_PREAMBLE = r"""\documentclass{article}
\usepackage[a4paper, landscape, margin=15mm]{geometry}
\usepackage[T1]{fontenc}
\usepackage{amsmath, amssymb, booktabs, textcomp}
\IfFileExists{lmodern.sty}{\usepackage{lmodern}}{}
\setlength{\tabcolsep}{4pt}
\begin{document}
"""


def text(tables: Iterable[Table]) -> str:
    """For a terminal. A table wider than the window continues below."""
    width = shutil.get_terminal_size((160, 24)).columns
    blocks = []
    for table in tables:
        body = "\n\n".join("\n".join(_grid(part)) for part in _fitted(table, width))
        note = textwrap.fill(table.note, min(width, 100), break_on_hyphens=False)
        blocks.append(f"{table.title}\n\n{body}\n\n{note}")
    return "\n\n\n".join(blocks)


def _fitted(table: Table, width: int) -> list[Table]:
    """Split the columns until each part is at most `width` characters wide."""
    for most in range(min(len(table.header) - table.labels, width // 3), 1, -1):
        parts = list(table.split(most))
        if all(len(_grid(part)[1]) <= width for part in parts):
            return parts
    return list(table.split(1))


def _grid(table: Table) -> list[str]:
    entries = [[Entry(name) for name in table.header], *table.rows]
    columns = []
    for i, column in enumerate(zip(*entries, strict=True)):
        signed = any(entry.sign for entry in column)
        texts = [f"{e.text} {e.sign:1}" if signed else e.text for e in column]
        width = max(map(len, texts))
        columns.append([t.ljust(width) if i < table.labels else t.rjust(width) for t in texts])
    lines = ["  ".join(row) for row in zip(*columns, strict=True)]
    return [line.rstrip() for line in (lines[0], "-" * len(lines[0]), *lines[1:])]


def markdown(tables: Iterable[Table]) -> str:
    def escape(words: str) -> str:
        return re.sub(r"([\\`*_\[\]<>|&~$#])", r"\\\1", words)

    def line(row: Iterable[Entry]) -> str:
        texts = (f"{'**' * e.bold}{escape(e.text)}{'**' * e.bold} {e.sign}".strip() for e in row)
        return f"| {' | '.join(texts)} |"

    lines = []
    for table in tables:
        rule = "|" + ":--|" * table.labels + "--:|" * (len(table.header) - table.labels)
        lines += [f"## {escape(table.title)}", "", line(map(Entry, table.header)), rule]
        lines += map(line, table.rows)
        lines += ["", escape(table.note), ""]
    return "\n".join(lines)


def latex(tables: Iterable[Table]) -> str:
    """A whole document. Each table needs only the packages of its preamble."""
    parts = (part for table in tables for part in _fitted(table, _LATEX_WIDTH))
    pages = (_latex_table(page) for part in parts for page in part.pages(_LATEX_ROWS))
    return _LATEX_PREAMBLE + "\n\\clearpage\n\n".join(pages) + "\n\\end{document}\n"


def _latex_table(table: Table) -> str:
    signed = [any(entry.sign for entry in column) for column in zip(*table.rows, strict=True)]

    def line(row: Iterable[Entry]) -> str:
        texts = []
        for entry, has_signs in zip(row, signed, strict=True):
            words = _latex_escape(entry.text)
            words = rf"\textbf{{{words}}}" if entry.bold else words
            sign = f"${entry.sign}$" if entry.sign else ""
            texts.append(words + rf"\makebox[1.2em][r]{{{sign}}}" * has_signs)
        # The braces keep a name that starts with [ or * from joining the command before it.
        return "{}" + " & ".join(texts) + r" \\"

    columns = "l" * table.labels + "r" * (len(table.header) - table.labels)
    return "\n".join(
        [
            r"\begin{table}[!ht]\centering\footnotesize",
            rf"\caption{{{_latex_escape(f'{table.title}. {table.note}')}}}\smallskip",
            rf"\begin{{tabular}}{{{columns}}}",
            *[r"\toprule", line(map(Entry, table.header)), r"\midrule"],
            "\n\\addlinespace[2pt]\n".join("\n".join(map(line, group)) for group in table.groups),
            *[r"\bottomrule", r"\end{tabular}", r"\end{table}"],
        ]
    )


def _code_point(character: str) -> str:
    return f"[U+{ord(character):04X}]"


# All but Latin and Greek letters, dashes, and the Latin-1 signs for times and plus or minus.
_NEEDS_OTHER_FONTS = re.compile(
    r"[^ -~\xb1\xc0-\u0125\u0128-\u0137\u0139-\u0148\u014c-\u0165\u0168-\u017e"
    r"\u0391-\u03c9\u2013\u2014]"
)
_ENCODER = UnicodeToLatexEncoder(unknown_char_policy=_code_point, unknown_char_warning=False)


def _latex_escape(words: str) -> str:
    words = _NEEDS_OTHER_FONTS.sub(lambda found: _code_point(found[0]), words)
    return _ENCODER.unicode_to_latex(words).replace("--", "-{}-")


def html(template: str, **values: Any) -> str:
    return _templates().get_template(template).render(**values)


@cache
def _templates() -> jinja2.Environment:
    loader = jinja2.PackageLoader("jaxmh.studies")
    return jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True)
