"""Algorithms and problems as they are written on the command line."""

import ast
import dataclasses
import re
import sys
import traceback
from collections.abc import Iterable, Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

import jaxmh
from jaxmh import problems
from jaxmh.algorithms import names, resolve
from jaxmh.engine import Algorithm, Problem
from jaxmh.engine.messages import unknown
from jaxmh.studies.files import digest
from jaxmh.studies.variants import grid, label

_ALGORITHM = re.compile(r"(?:(?P<name>[^(]+)=)?(?P<target>[^(=]+)(?P<fields>\(.*\))?", re.DOTALL)
_IN_FILE = re.compile(r"(?P<file>.+\.py)(?::(?P<member>\w+))?")
_SUITE = re.compile(r"(cec2017|cec2022|classical|shifted)(?:(?::|-(?=f\d))(.+))?", re.IGNORECASE)


def algorithms(texts: Iterable[str]) -> list[dict[str, Algorithm]]:
    """Parse ``de``, ``mine.py:Mine``, ``name=de(crossover_rate=0.9)`` and ``de(x=[1, 2])``."""
    found = []
    for text in _split(",".join(texts)):
        if not (parts := _ALGORITHM.fullmatch(text)):
            raise ValueError(
                f"Cannot read the algorithm {text!r}. Write it like de(crossover_rate=0.9)."
            )
        keywords = _keywords(parts["fields"] or "()")
        groups = [_variants(target, keywords) for target in _targets(parts["target"].strip())]
        if parts["name"] and (count := sum(map(len, groups))) > 1:
            raise ValueError(f"{text!r} gives one name to {count} algorithms.")
        found += [{parts["name"] or n: each for n, each in group.items()} for group in groups]
    return found


def _split(text: str) -> Iterator[str]:
    """At the commas outside brackets."""
    depth = start = 0
    for i, character in enumerate(text):
        depth += (character in "([") - (character in ")]")
        if character == "," and not depth:
            yield from filter(None, [text[start:i].strip()])
            start = i + 1
    yield from filter(None, [text[start:].strip()])


def _targets(text: str) -> list[Any]:
    if in_file := _IN_FILE.fullmatch(text):
        module = _load(Path(in_file["file"]))
        found = [
            member
            for member in _members(module, in_file["member"])
            if isinstance(member, Algorithm)
            or (
                isinstance(member, type)
                and issubclass(member, Algorithm)
                and (in_file["member"] or member.__module__ == module.__name__)
            )
        ]
        if not found:
            raise ValueError(f"{text} defines no subclass of jaxmh.Algorithm.")
        return found
    if text.lower() == "all":
        return [algorithm for algorithm in map(resolve, names()) if not algorithm.binary]
    # A strategy has no name of its own, so it goes by that of its class.
    classes = {name.lower(): name for name in dir(jaxmh.algorithms) if name[0].isupper()}
    return [
        getattr(jaxmh.algorithms, classes[text.lower()])
        if text.lower() in classes
        else resolve(text)
    ]


def _keywords(fields: str) -> dict[str, Any]:
    def value(node: ast.expr) -> Any:
        if isinstance(node, ast.List):
            return [value(item) for item in node.elts]
        if isinstance(node, ast.Name | ast.Call | ast.BinOp):  # a word, or an inner algorithm
            return ast.get_source_segment(source, node)
        return ast.literal_eval(node)

    source = f"f{fields}"
    try:
        call = ast.parse(source, mode="eval").body
        if isinstance(call, ast.Call) and not call.args and all(k.arg for k in call.keywords):
            return {str(keyword.arg): value(keyword.value) for keyword in call.keywords}
    except (SyntaxError, ValueError):
        pass
    raise ValueError(f"Cannot read {fields}. Write fields like (crossover_rate=0.9, ...).")


def _variants(target: Any, values: dict[str, Any]) -> dict[str, Algorithm]:
    """A list among `values` makes a grid."""
    if "base" in values:
        bases = values["base"] if isinstance(values["base"], list) else [values["base"]]
        values["base"] = [a for found in algorithms(map(str, bases)) for a in found.values()]
    if isinstance(target, type):
        required = [
            f.name
            for f in dataclasses.fields(target)
            if f.default is dataclasses.MISSING is f.default_factory
        ]
        for name in set(required) - values.keys():
            raise ValueError(f"{target.__name__} needs a value for {name}: add ({name}=...).")
        target = target(
            **{n: values[n][0] if isinstance(values[n], list) else values[n] for n in required}
        )
    variants = grid(target, **values)
    return variants if len(variants) > 1 else {label(v): v for v in variants.values()}


def suite_problems(suite: str, members: str | None, dim: int | None) -> list[Problem]:
    """Members are numbers and ranges such as ``1,3-10``, or names of classical functions."""
    chosen = [member.strip() for member in (members or "").split(",") if member.strip()]
    dim = (20 if suite == "cec2022" else 30) if dim is None else dim
    if suite in ("classical", "shifted"):
        chosen = chosen or problems.classical_names()
        return [problems.classical(name, dim, suite == "shifted") for name in chosen]
    defined, numbers = getattr(problems, f"{suite}_numbers")(dim), []
    for member in chosen:
        if not (span := re.fullmatch(r"f?(\d+)(?:-f?(\d+))?", member.lower())):
            raise ValueError(f"Cannot read the function {member!r}. Write numbers like 1,5,11-20.")
        inside = [n for n in defined if span[2] and int(span[1]) <= n <= int(span[2])]
        if span[2] and not inside:
            raise ValueError(f"{suite} has no function in the range {member} at dim={dim}.")
        numbers += inside or [int(span[1])]
    return [getattr(problems, suite)(n, dim) for n in dict.fromkeys(numbers or defined)]


def any_problems(text: str, dims: list[int | None], target: str | None) -> list[Problem]:
    """A suite or part of one, a Python file, a table, or the name of a dataset."""
    if suite := _SUITE.fullmatch(text):
        return [p for dim in dims for p in suite_problems(suite[1].lower(), suite[2], dim)]
    if in_file := _IN_FILE.fullmatch(text):
        members = _members(_load(Path(in_file["file"])), in_file["member"])
        items = [i for m in members for i in (m if isinstance(m, list | tuple) else [m])]
        if found := list(dict.fromkeys(item for item in items if isinstance(item, Problem))):
            return found
        raise ValueError(f"{text} holds no jaxmh.Problem, nor a list of them.")

    from jaxmh.datasets import dataset_names, load_dataset, read_table
    from jaxmh.selection.problem import SelectionProblem

    datasets = {name.lower(): name for name in dataset_names()}
    if Path(text).is_file():
        name, data = Path(text).stem, read_table(text, target)
    elif text.lower() in datasets:
        name, data = datasets[text.lower()], load_dataset(text)
    else:
        known = ["cec2017", "cec2022", "classical", "shifted", *datasets.values()]
        raise ValueError(f"There is no file {text}. {unknown('problem', text, known)}")
    return [SelectionProblem(*data, name=name)]


def _members(module: ModuleType, name: str | None) -> list[Any]:
    public = {key: value for key, value in vars(module).items() if not key.startswith("_")}
    if name and not hasattr(module, name):
        raise ValueError(unknown(f"name in {module.__file__}:", name, public))
    return [getattr(module, name)] if name else list(public.values())


def _load(file: Path) -> ModuleType:
    """Import a user's file, which may import its neighbours as a script could."""
    file = file.expanduser().resolve(strict=True)
    name = "jaxmh_user_" + digest(str(file))
    if name not in sys.modules:
        sys.path.append(str(file.parent))
        module = sys.modules[name] = ModuleType(name)
        module.__file__ = str(file)
        try:
            exec(compile(file.read_bytes(), file, "exec"), vars(module))
        except Exception as error:
            del sys.modules[name]
            lines = [
                f.lineno
                for f in traceback.extract_tb(error.__traceback__)
                if f.filename == str(file)
            ]
            where = f"{file}, line {lines[-1]}" if lines else file
            raise ValueError(f"{where}: {type(error).__name__}: {error}") from error
    return sys.modules[name]
