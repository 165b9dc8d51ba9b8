"""What each algorithm's class says about itself, for `jaxmh algorithms` and the docs."""

import csv
import dataclasses
import inspect
import math
import re
from importlib import resources
from typing import Any, NamedTuple

from jaxmh.algorithms.registry import classes
from jaxmh.engine import Algorithm

HEADINGS = ("Source", "Evaluations per step", "Departures")


class Parameter(NamedTuple):
    name: str
    default: str
    allowed: str
    meaning: str  # the comment beside the field: often the source's symbol
    recompiles: bool


class Description(NamedTuple):
    name: str
    class_name: str
    variables: str  # what it searches over
    summary: str
    sections: dict[str, str]  # by heading; paragraphs and list items are on one line each
    parameters: list[Parameter]
    audit: dict[str, str] | None  # its row of origin_bias.csv


def descriptions() -> dict[str, Description]:
    """Describe every built-in algorithm and strategy, by name."""
    # Written by `jaxmh audit all --csv`.
    recorded = resources.files(__package__).joinpath("origin_bias.csv").read_text("utf-8")
    audits = {row["algorithm"]: row for row in csv.DictReader(recorded.splitlines())}
    return {name: _describe(name, kind, audits.get(name)) for name, kind in classes().items()}


def _describe(name: str, kind: type[Algorithm], audit: dict[str, str] | None) -> Description:
    text = re.sub(r"(?<!\n)\n(?!\n|- ) *", " ", inspect.getdoc(kind) or "").replace("``", "`")
    summary, *rest = re.split(rf"\n\n({'|'.join(HEADINGS)}): ", text)
    fields = [field for field in dataclasses.fields(kind) if not field.name.startswith("_")]
    is_strategy = "base" in kind.__dataclass_fields__
    return Description(
        name=name,
        class_name=kind.__name__,
        variables="as its base" if is_strategy else "bits" if kind.binary else "real",
        summary=summary,
        sections=dict(zip(rest[::2], rest[1::2], strict=True)),
        parameters=[_parameter(kind, field) for field in fields],
        audit=audit,
    )


def _parameter(kind: type, field: dataclasses.Field[Any]) -> Parameter:
    default = "required" if field.default is dataclasses.MISSING else repr(field.default)
    low, high = field.metadata.get("range", (-math.inf, math.inf))
    limits = f"{low:g} to {high:g}" if high < math.inf else f"from {low:g}" * (low > -math.inf)
    allowed = ", ".join(map(str, field.metadata.get("choices") or ())) or limits
    recompiles = bool(field.metadata.get("static"))
    return Parameter(field.name, default, allowed, _comment(kind, field.name), recompiles)


def _comment(kind: type, name: str) -> str:
    """The nearest comment on the field, in the class or one that it inherits from."""
    for owner in kind.__mro__:
        if name in inspect.get_annotations(owner):
            pattern = rf"^    {name}: .*?  # (?!type:)(.+)$"
            if found := re.search(pattern, inspect.getsource(owner), re.MULTILINE):
                return found[1]
    return ""
