"""How results show themselves at a prompt and in a notebook."""

from jaxmh.studies import markup
from jaxmh.studies.analysis import Analysis
from jaxmh.studies.results import Results
from jaxmh.studies.tables import Table, means_table, missing_table, standings_table


def as_text(results: Results) -> str:
    return markup.text(_tables(results)) or "No runs yet."


def as_html(results: Results) -> str:
    return markup.html("tables.html", tables=_tables(results))


def _tables(results: Results) -> list[Table]:
    tables = []
    if results.algorithms:
        analysis = Analysis(results)
        tables.append(means_table(analysis))
        if analysis.friedman:
            tables.append(standings_table(analysis))
    return tables if results.missing.empty else [*tables, missing_table(results)]
