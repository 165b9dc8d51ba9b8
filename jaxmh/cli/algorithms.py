"""List the algorithms with their sources, parameters, costs and departures."""

import argparse
import re
import textwrap
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from jaxmh.algorithms.descriptions import Description

_WIDTH = 100
_PREFACE = """\
# Algorithms

Generated from the code by `jaxmh algorithms --markdown > docs/algorithms.md`.

Pass a name, in any letter case, or an object such as `jaxmh.algorithms.DE(crossover_rate=0.9)`.
An algorithm for real variables also selects features, through a transfer function; one for bits
does nothing else. N is the population size and D the number of variables. A new value of a
parameter marked † compiles a new program.

Three things hold for all of them, whatever their sources do: the budget counts evaluations and
drives every schedule, points are clipped to the box before they are evaluated, and the answer is
the best point evaluated.

The last three columns are the [origin-bias audit](origin-bias.md): how many times the error grows
when the optimum leaves the centre of the box, along its diagonal or in a random direction."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("names", nargs="*", metavar="NAME", help="only these (default: all)")
    form = parser.add_mutually_exclusive_group().add_argument
    form("--short", action="store_true", help="one line each")
    form("--markdown", action="store_true", help="as the page docs/algorithms.md")


def run(arguments: argparse.Namespace) -> int:
    from jaxmh.algorithms.descriptions import descriptions
    from jaxmh.algorithms.registry import spelling

    known = descriptions()
    names = [name for text in arguments.names for name in text.split(",") if name]
    chosen = [known[spelling(name, known)] for name in names or known]
    if arguments.short:
        print("\n".join(f"{entry.name:12}{entry.summary}" for entry in chosen))
    elif arguments.markdown:
        print("\n\n".join([_PREFACE, _overview(chosen), *map(_as_markdown, chosen)]))
    else:
        print("\n\n".join(map(_as_text, chosen)))
    return 0


def _as_text(entry: "Description") -> str:
    lines = [entry.summary, *(f"{heading}: {text}" for heading, text in entry.sections.items())]
    if audit := entry.audit:
        worst = max(audit["diagonal"], audit["random_signs"], key=float)
        lines.append(
            f"Origin bias: {audit['verdict']}; a shift multiplies errors by {_ratio(worst)}."
        )
    lines.append("Parameters:")
    for name, default, allowed, meaning, _ in entry.parameters:
        lines.append(f"  {name} = {default}  {f'({allowed})  ' * bool(allowed)}{meaning}")
    wrapped = (
        textwrap.fill(line, _WIDTH, initial_indent="  ", subsequent_indent="      ")
        for line in re.split(r"\n+", "\n".join(lines))
    )
    title = f"{entry.name}  (jaxmh.algorithms.{entry.class_name}; variables: {entry.variables})"
    return "\n".join([title, *wrapped])


def _overview(entries: Iterable["Description"]) -> str:
    rows = []
    for entry in entries:
        bias = ["", "", ""]
        if audit := entry.audit:
            bias = [audit["verdict"], _ratio(audit["diagonal"]), _ratio(audit["random_signs"])]
        rows.append([f"[{entry.name}](#{entry.name})", entry.variables, *bias])
    return _table(["Name", "Variables", "Origin bias", "Diagonal", "Random signs"], rows)


def _as_markdown(entry: "Description") -> str:
    def linked(text: str) -> str:
        return re.sub(r"doi:(\S+[^\s.,;])", r"[doi:\1](https://doi.org/\1)", text)

    rows = [
        [f"`{name}`{' †' * recompiles}", default, allowed, meaning]
        for name, default, allowed, meaning, recompiles in entry.parameters
    ]
    parts = [
        f"## {entry.name}",
        f"`{entry.class_name}`: {entry.summary}",
        *(f"**{heading}:** {linked(text)}" for heading, text in entry.sections.items()),
        _table(["Parameter", "Default", "Allowed", "Symbol or note"], rows) if rows else "",
    ]
    return "\n\n".join(filter(None, parts))


def _ratio(text: str) -> str:
    return f"{float(text):.1f}" if float(text) < 100 else f"{float(text):.0e}".replace("e+0", "e")


def _table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [head, ["---"] * len(head), *rows])
