"""Keeps saved runs apart from runs with other settings, code or data."""

import sys
import warnings
from collections.abc import Container, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import jax

from jaxmh.studies.blocks import Block, Key, Record
from jaxmh.studies.fingerprint import fingerprint
from jaxmh.studies.scratch import Spool
from jaxmh.studies.store import Store

ON_CHANGE = ("error", "rerun", "keep")
_MOST_REASONS = 5
_ALL, _FROM_THREE = range(sys.maxsize), range(3, sys.maxsize)
# The code of these differs from that version's, but in these dimensions their search does not.
_SAME_AS_IN = {
    "0.1.0": dict.fromkeys(("LSHADE", "JSO", "LSRTDE", "RDEx"), _ALL)
    | {"CMAES": range(101), "Auto": range(3, 101)},
    "0.2.0": {"RDEx": _ALL, "CMAES": _ALL, "Auto": _FROM_THREE},
    "0.3.0": {"Auto": _FROM_THREE},
}

_TRACED: dict[Any, str] = {}  # by tree structure, which is how JAX looks programs up


def reconcile(
    store: Store,
    wanted: Mapping[Key, Record],
    budget: int | None,
    on_change: str,
    built_in: Container[str],
) -> None:
    """Refuse, set aside or keep the saved cells that disagree with the `wanted` records.

    `budget` is the study's, if it has one budget for all problems. `built_in` has the names that
    it gives to jaxmh's own algorithms.
    """
    algorithms = {key.algorithm: record["algorithm"] for key, record in wanted.items()}
    problems = {key[1:]: record for key, record in wanted.items()}
    seed = next(iter(wanted.values()))["seed"]

    def differences(block: Block) -> Iterator[str]:
        key, old = Key.of(block.record), block.record
        algorithm, on_problem = algorithms.get(key.algorithm), problems.get(key[1:])
        new_budget = on_problem["budget"] if on_problem else budget
        if not block.imported and old["seed"] != seed:
            yield f"the seed was {old['seed']} and is now {seed}"
        if not block.imported and new_budget not in (None, old["budget"]):
            yield f"the budget was {old['budget']:,} and is now {new_budget:,}"
        if algorithm and block.imported:
            yield f"the results of {key.algorithm} were added from {old['imported_from']}"
        elif algorithm:
            is_same = key.algorithm in built_in and _was_only_rewritten(old, algorithm)
            policy = "keep" if is_same else on_change
            yield from _edits(old["algorithm"], algorithm, "code", policy)
        if on_problem and old["problem"]["fingerprint"]:
            yield from _edits(
                old["problem"], on_problem["problem"], "objective, bounds or data", on_change
            )

    reasons: dict[str, None] = {}
    outdated, count = Spool(), 0
    for key, cell in store.cells.items():
        if found := [reason for block in cell.blocks.values() for reason in differences(block)]:
            outdated.add(key, count := count + 1)
            if len(reasons) <= _MOST_REASONS:
                reasons |= dict.fromkeys(found)
    if not reasons:
        return
    listed = "; ".join(list(reasons)[:_MOST_REASONS]) + "; and more" * (
        len(reasons) > _MOST_REASONS
    )
    if on_change != "rerun":
        raise ValueError(
            f"{store.path} holds results that do not match this study: {listed}. Nothing was "
            "changed. Use another folder or another name, or pass on_change='rerun' "
            "(--on-change rerun) to set the old results aside and run those cells again. If code "
            "changed but results cannot have, as with a new Python, pass 'keep'."
        )
    folder = store.set_aside(map(Key._make, outdated))
    warnings.warn(f"The results of {count} cells were moved to {folder}: {listed}.", stacklevel=3)


def _was_only_rewritten(old: Record, algorithm: Record) -> bool:
    made_by, kind = old.get("environment", {}).get("jaxmh"), old["algorithm"]["class"]
    dims = _SAME_AS_IN.get(made_by, {}).get(kind, ())
    return kind == algorithm["class"] and old["problem"]["dim"] in dims


def _edits(old: Record, new: Record, parts: str, on_change: str) -> Iterator[str]:
    before, now = ({**r.get("settings", {}), "optimum": r.get("optimum")} for r in (old, new))
    changed = [name for name in now if name in before and before[name] != now[name]]
    for name in changed:
        yield f"{name} of {old['name']} was {before[name]} and is now {now[name]}"
    if not changed and old["fingerprint"] != new["fingerprint"] and on_change != "keep":
        yield f"the {parts} of {old['name']} changed"


@contextmanager
def fresh_traces(trees: list[Any]) -> Iterator[None]:
    """Drop JAX's compiled programs if the code behind one of `trees` changed in this process.

    JAX does not notice an edited global or helper, and would run the old code under the new name.
    """
    shapes = {jax.tree.structure(tree): jax.tree.map(lambda _: 0, tree) for tree in trees}
    if any(_TRACED[key] != fingerprint(shapes[key]) for key in shapes.keys() & _TRACED.keys()):
        jax.clear_caches()
        _TRACED.clear()
    try:
        yield
    finally:
        _TRACED.update({structure: fingerprint(shape) for structure, shape in shapes.items()})
