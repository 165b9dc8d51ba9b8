"""An audit of whether an algorithm owes its results to an optimum at the centre of the box."""

import dataclasses
from pathlib import Path
from typing import Any

import jax
import numpy as np
import pandas as pd

from jaxmh.engine import SOLVED_ERROR, Algorithm, Problem, Pytree, block_width, box, run_block
from jaxmh.problems import classical, classical_names
from jaxmh.studies import variants
from jaxmh.studies.study import Study

BIASED_ABOVE = 10  # Kůdela's rule of thumb for the ratio of errors

_SHIFTS: dict[str, bool | str] = {"centred": False, "diagonal": "diagonal", "random_signs": True}
# Rounding parts two paths in the end, so they are compared after a short run.
_PATH_BUDGET, _PATH_TOLERANCE = 1500, 1e-6


class _OneOf(Pytree):
    """One of several objectives, chosen at run time: an algorithm compiles once for them all."""

    objectives: tuple[Any, ...]
    chosen: int
    origin: np.ndarray

    def __call__(self, solutions: jax.Array, key: jax.Array) -> jax.Array:
        branches = [objective.__call__ for objective in self.objectives]
        return jax.lax.switch(self.chosen, branches, solutions - self.origin, key)


def audit_origin_bias(
    algorithms: variants.Algorithms,
    *,
    dim: int = 30,
    runs: int = 20,
    budget: int = 50_000,
    seed: int = 0,
    path: str | Path | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Compare errors on the 13 classical functions, centred and shifted by 10% of the range.

    The protocol is that of Kůdela (2022), doi:10.1038/s42256-022-00579-0, with a second shift
    and a test of the path added.

    Parameters
    ----------
    algorithms, runs, budget, seed, path
        As in `Study`. The algorithms must work on real numbers.
    dim : int
    **options
        Passed to `Study.run`.

    Returns
    -------
    pandas.DataFrame
        A row per algorithm:

        - `diagonal`, `random_signs`: the mean error with that shift over the mean error without,
          as a geometric mean over the functions. Errors count as at least 1e-8.
        - `same_path`: whether a run stays the same when the box moves with the function.
        - `verdict`: "biased" if a ratio exceeds 10, else "origin-dependent" if the path changes,
          else "unbiased".
    """
    named = variants.named(algorithms)
    for name in (name for name, algorithm in named.items() if algorithm.binary):
        raise ValueError(f"{name} searches over bits; the audit needs real variables to shift.")
    suites = {shift: _suite(dim, shifted) for shift, shifted in _SHIFTS.items()}
    problems = [problem for suite in suites.values() for problem in suite]
    results = Study(named, problems, runs, budget, seed, path).run(**options)
    for cell in results.missing.itertuples():
        raise ValueError(f"{cell.algorithm} failed on {cell.problem}: {cell.reason}")

    errors = results.means("error").clip(SOLVED_ERROR, np.finfo(float).max)[list(named)]
    typical = {
        shift: np.log(errors.loc[[p.name for p in suites[shift]]]).mean() for shift in suites
    }
    centred = typical.pop("centred")
    table = np.exp(pd.DataFrame(typical).sub(centred, axis=0)).rename_axis("algorithm")
    biased = table.max(axis=1) > BIASED_ABOVE
    sphere = suites["random_signs"][0]
    table["same_path"] = [_same_path(a, sphere, runs, seed) for a in named.values()]
    mild = np.where(table["same_path"], "unbiased", "origin-dependent")
    return table.assign(verdict=np.where(biased, "biased", mild))


def _suite(dim: int, shifted: bool | str) -> list[Problem]:
    return one_program([classical(name, dim, shifted) for name in classical_names()])


def one_program(members: list[Problem]) -> list[Problem]:
    """Return the same problems, all of one dimension, so that they share a compiled program."""
    objectives, origin = tuple(p.objective for p in members), np.zeros(members[0].dim)
    return [
        Problem.of(
            _OneOf(objectives=objectives, chosen=k, origin=origin), p.space, p.name, p.optimum
        )
        for k, p in enumerate(members)
    ]


def _same_path(algorithm: Algorithm, problem: Problem, runs: int, seed: int) -> bool:
    objective: Any = problem.objective
    origin = np.ptp(problem.bounds, axis=1) * np.linspace(1, 2, problem.dim)
    space = box(problem.bounds + origin[:, None])
    moved = Problem.of(dataclasses.replace(objective, origin=origin), space, problem.name)
    width = block_width(algorithm, problem, runs)  # the study's, so that nothing compiles again
    here, there = (
        run_block(algorithm, p, budget=_PATH_BUDGET, seed=seed, width=width).fun
        for p in (problem, moved)
    )
    return bool(np.isclose(here, there, rtol=_PATH_TOLERANCE, atol=SOLVED_ERROR).mean() >= 0.5)
