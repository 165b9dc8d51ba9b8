"""The default search: a forest's ranking is the prior, which a wrapper search may overrule.

A plain wrapper search fits the noise of its own folds. Here each column has a cost that grows
with its place in the ranking and shrinks with the number of rows, so that it takes real
evidence to drop a high column or to add a low one.
"""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from jaxmh.algorithms import Exhaustive
from jaxmh.engine import Algorithm, HostObjective, Problem, Space
from jaxmh.optimize import minimize
from jaxmh.selection.climb import Climb
from jaxmh.selection.filters import forest_importance, ranking
from jaxmh.selection.margin import BalancedMargin
from jaxmh.selection.sampling import balanced_sample, draw_splits, proportional_sample
from jaxmh.selection.scoring import SubsetScorer
from jaxmh.selection.scoring.splits import Split
from jaxmh.selection.task import Task

_SHORTLIST = 256
_FEW_COLUMNS = 9  # up to here, every subset is tried
_PREFIXES = (1, 2, 3, 4, 5, 6, 8, 10, 12, 16, 20, 25, 32, 50, 64, 100, 160, 256)
_FOLDS, _REPEATS = 5, 3
_TEST_ROWS = 100  # of each fold, or a twenty-fifth of a longer table
_BUDGET, _HOST_BUDGET = 800, 300

# With n rows' worth of evidence, a score's noise is of the order of 1 / sqrt(n).
_RANK_COST = 0.025  # times that noise, for each factor of e in a column's place
_SIZE_COST = 0.04  # over n, for each column of a full shortlist; less in a narrower table
_SHARPNESS = 10  # a prefix's weight falls by e for each tenth of the noise that it trails by


class Found(NamedTuple):
    mask: np.ndarray
    score: float
    algorithm: str
    evaluations: int


class _Bits(Space):
    """Plain bits. The objective refuses the subsets that are empty or too large."""

    binary = True

    def decode(self, key: jax.Array, position: jax.Array, incumbent: jax.Array) -> jax.Array:
        return position > 0.5

    def blank(self) -> jax.Array:
        return jnp.zeros(self.dim, bool)


class _Objective(HostObjective):
    """Costs minus score, over a table of the candidates followed by the required columns."""

    def __init__(self, scorer: SubsetScorer, candidates: int, room: int) -> None:
        self.scorer, self.candidates, self.room = scorer, candidates, room
        self.costs = np.zeros(candidates)

    def masks(self, bits: np.ndarray) -> np.ndarray:
        masks = np.ones((len(bits), self.scorer.n_features), bool)
        masks[:, : self.candidates] = bits[:, : self.candidates]
        return masks

    def __call__(self, solutions: np.ndarray) -> np.ndarray:
        bits, values = solutions[:, : self.candidates], np.full(len(solutions), np.nan)
        fits = bits.sum(axis=1) <= self.room
        if fits.any():
            values[fits] = bits[fits] @ self.costs - self.scorer(self.masks(bits[fits]))
        return values


def guided_search(
    task: Task,
    required: np.ndarray,
    cap: int,
    *,
    cv: Any,
    smooth: bool,
    size_weight: float,
    budget: int | None,
    runs: int,
    random: np.random.RandomState,
) -> Found:
    """Return a subset of at most `cap` columns that holds the `required` ones."""
    importance = forest_importance(task, random)
    ranked = ranking(importance)
    ranked = ranked[~required[ranked]]
    candidates = ranked[: int(np.clip((importance[ranked] >= 0).sum(), 1, _SHORTLIST))]
    columns = np.concatenate([candidates, np.flatnonzero(required)])
    shortlist = task.columns(columns)
    plain, searched = _scorers(shortlist, cv, smooth, random)
    objective = _Objective(searched, len(candidates), min(cap - required.sum(), len(candidates)))
    budget = budget or (_BUDGET if searched.on_device else _HOST_BUDGET)

    lengths = np.unique(np.minimum(_PREFIXES, objective.room))[: max(budget // 2, 1)]
    prefixes = np.arange(_SHORTLIST) < lengths[:, None]
    size_cost = size_weight / (1 - size_weight) / len(required)
    objective.costs, length = _costs(shortlist, objective, prefixes, size_cost)
    best, name, evaluations = (
        prefixes[np.nan_to_num(objective(prefixes), nan=np.inf).argmin()],
        "prefix",
        len(lengths),
    )

    if objective.room and budget > len(lengths):
        algorithm, dim, allowed = _choose(objective, length, budget - len(lengths))
        problem = Problem.of(objective, _Bits(lower=np.zeros(dim), upper=np.ones(dim)), "guided")
        seed = random.randint(2**31)
        found = minimize(problem, algorithm=algorithm, budget=allowed, seed=seed, runs=runs)
        if found.fun < np.nan_to_num(objective(best[None])[0], nan=np.inf):
            best = found.x
        name = algorithm.name
        evaluations += min(int(found.runs.nfev.sum()), 2 ** len(candidates))

    (chosen,) = objective.masks(best[None])
    mask = np.isin(np.arange(len(required)), columns[chosen])
    return Found(mask, float(plain(chosen)), name, evaluations)


def _scorers(
    task: Task, cv: Any, smooth: bool, random: np.random.RandomState
) -> tuple[SubsetScorer, SubsetScorer]:
    """Return the scorer of the task's own score, and the one to search with."""
    plain = task.scorer(
        _thinned_folds(task, random) if cv is None else draw_splits(task, cv, random)
    )
    if not plain.on_device:
        return plain, plain
    splits = plain.splits
    if cv is None:
        splits = splits + [s for _ in range(_REPEATS - 1) for s in _thinned_folds(task, random)]
    classes, scoring = task.target.classes, task.scoring
    if smooth and classes is not None:
        scoring = BalancedMargin("balanced_margin", len(classes))
    # One subset is quicker to score in scikit-learn than a second kernel is to compile.
    return task.scorer(splits, kernels=False), task.scorer(splits, scoring=scoring)


def _thinned_folds(task: Task, random: np.random.RandomState) -> list[Split]:
    """Shuffled folds that test only as many rows of the large classes as are worth their time."""
    size = max(_TEST_ROWS, len(task.X) // 25)
    # Thinning a class leaves its recall unbiased, but not the other scores.
    sample = balanced_sample if task.scoring == "balanced_accuracy" else proportional_sample
    return [
        (train, test[sample(task.strata[test], size, random)])
        for train, test in draw_splits(task, _FOLDS, random)
    ]


def _costs(
    task: Task, objective: _Objective, prefixes: np.ndarray, size_cost: float
) -> tuple[np.ndarray, int]:
    """Return each candidate's cost, and the length of the prefix that the costs favour."""
    scores = objective.scorer(objective.masks(prefixes))
    lengths, scored = np.maximum(prefixes.sum(axis=1), 1), np.isfinite(scores)
    if not scored.any():
        return np.full(objective.candidates, size_cost), 1
    scores, lengths = scores[scored], lengths[scored]

    tested = np.unique(np.concatenate([test for _, test in objective.scorer.splits]))
    _, counts = np.unique(task.strata[tested], return_counts=True)
    evidence = len(counts) ** 2 / (1 / counts).sum()  # rows, if the classes were balanced
    unitless = isinstance(task.scoring, str) and not task.scoring.startswith("neg_")
    unit = 1.0 if unitless else abs(scores).max() or 1.0
    noise = unit / np.sqrt(evidence)
    size_cost += unit * _SIZE_COST / evidence * objective.candidates / _SHORTLIST

    net = scores - size_cost * lengths
    weights = np.exp(_SHARPNESS * (net - net.max()) / noise)
    length = np.exp(np.average(np.log(lengths), weights=weights))
    places = np.arange(1, objective.candidates + 1)
    return size_cost + _RANK_COST * noise * np.log(places / (length + 0.5)), round(length)


def _choose(objective: _Objective, length: int, budget: int) -> tuple[Algorithm, int, int]:
    """Return the algorithm, the width of its space and its budget.

    Spaces have fixed widths, so that every table shares one compiled program. Spare bits are
    ignored, and the scorer's cache absorbs the repeats that they cause.
    """
    if objective.candidates <= _FEW_COLUMNS and 2**objective.candidates <= budget:
        width = _FEW_COLUMNS + 1  # a spare bit reaches the subset of the required columns alone
        return Exhaustive(), width, 2**width - 1
    start = np.arange(_SHORTLIST) < length
    return Climb(start=start, live=objective.candidates, room=objective.room), _SHORTLIST, budget
