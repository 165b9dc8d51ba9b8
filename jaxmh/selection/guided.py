"""The default search: a forest's ranking is the prior, which a wrapper search may overrule.

A plain wrapper search fits the noise of its own folds. This one starts from a prefix of the
ranking and climbs a smoothed score, less costs for size and for overruling the ranking. The
latter shrink as the rows grow, so that it takes real evidence to add a low column.
"""

from dataclasses import dataclass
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
_BUDGET, _HOST_BUDGET = 1000, 300

_DOUBLING_COST = 0.005  # twice the columns must gain half a point
# With n rows' worth of evidence, a score's noise is of the order of 1 / sqrt(n). Many candidates
# offer more noise to fit, so the next two costs grow to these values with the shortlist.
_RANK_COST = 0.025  # times that noise, for each factor of e in a column's place
_COLUMN_COST = 0.04  # over n, for each column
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


class _Costs(NamedTuple):
    """What a subset pays, in units of the score."""

    columns: np.ndarray  # for each candidate
    doubling: float  # for each doubling of their number

    def __call__(self, bits: np.ndarray) -> np.ndarray:
        return bits @ self.columns + self.doubling * np.log2(np.maximum(bits.sum(axis=1), 1))


@dataclass
class _Objective(HostObjective):
    """Costs minus score, over a table of the candidates followed by the required columns."""

    scorer: SubsetScorer
    costs: _Costs
    room: int

    @property
    def candidates(self) -> int:
        return len(self.costs.columns)

    def masks(self, bits: np.ndarray) -> np.ndarray:
        masks = np.ones((len(bits), self.scorer.n_features), bool)
        masks[:, : self.candidates] = bits[:, : self.candidates]
        return masks

    def __call__(self, solutions: np.ndarray) -> np.ndarray:
        bits, values = solutions[:, : self.candidates], np.full(len(solutions), np.inf)
        fits = bits.sum(axis=1) <= self.room
        values[fits] = self.costs(bits[fits]) - self.scorer(self.masks(bits[fits]))
        return np.where(np.isnan(values), np.inf, values)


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
    budget = budget or (_BUDGET if searched.on_device else _HOST_BUDGET)
    room = min(cap - required.sum(), len(candidates))
    lengths = np.unique(np.minimum(_PREFIXES, room))[: max(budget // 2, 1)]
    prefixes = np.arange(len(candidates)) < lengths[:, None]

    asked = np.full(len(candidates), size_weight / (1 - size_weight) / len(required))
    objective = _Objective(searched, _Costs(asked, 0), room)
    objective.costs, length = _calibrated(shortlist, objective, prefixes)
    values = objective(prefixes)
    best, name, evaluations = prefixes[values.argmin()], "prefix", len(lengths)

    if room and budget > len(lengths):
        algorithm, dim, allowed = _choose(objective, length, budget - len(lengths))
        problem = Problem.of(objective, _Bits(lower=np.zeros(dim), upper=np.ones(dim)), "guided")
        seed = random.randint(2**31)
        found = minimize(problem, algorithm=algorithm, budget=allowed, seed=seed, runs=runs)
        best, name = found.x if found.fun < values.min() else best, algorithm.name
        subsets = 2 ** len(candidates) - (not required.any())
        evaluations = min(evaluations + int(found.runs.nfev.sum()), subsets)

    (chosen,) = objective.masks(best[None])
    mask = np.isin(np.arange(len(required)), columns[chosen])
    return Found(mask, float(plain(chosen)), name, evaluations)


def _scorers(
    task: Task, cv: Any, smooth: bool, random: np.random.RandomState
) -> tuple[SubsetScorer, SubsetScorer]:
    """Return the scorer of the task's own score, and the one to search with."""
    splits = repeated = (
        _thinned_folds(task, random) if cv is None else draw_splits(task, cv, random)
    )
    if cv is None:
        repeated = splits + [s for _ in range(_REPEATS - 1) for s in _thinned_folds(task, random)]
    classes, scoring = task.target.classes, task.scoring
    if smooth and classes is not None:
        scoring = BalancedMargin("balanced_margin", len(classes))
    searched = task.scorer(repeated, scoring=scoring)
    if not searched.on_device:  # too slow for repeats, and it may have no probabilities
        searched = task.scorer(splits)
    elif scoring is not task.scoring:
        # One subset is quicker to score in scikit-learn than a second kernel is to compile.
        return task.scorer(repeated, kernels=False), searched
    return searched, searched


def _thinned_folds(task: Task, random: np.random.RandomState) -> list[Split]:
    """Shuffled folds that test only as many rows of the large classes as are worth their time."""
    size = max(_TEST_ROWS, len(task.X) // 25)
    # Thinning a class leaves its recall unbiased, but not the other scores.
    sample = balanced_sample if task.scoring == "balanced_accuracy" else proportional_sample
    return [
        (train, test[sample(task.strata[test], size, random)])
        for train, test in draw_splits(task, _FOLDS, random)
    ]


def _calibrated(task: Task, objective: _Objective, prefixes: np.ndarray) -> tuple[_Costs, int]:
    """Add costs that suit the score's noise. Return them, and the prefix length they favour."""
    scores = objective.scorer(objective.masks(prefixes))
    scored = np.isfinite(scores)
    if not scored.any():
        return objective.costs, 1
    scores, prefixes = scores[scored], prefixes[scored]

    tested = np.unique(np.concatenate([test for _, test in objective.scorer.splits]))
    _, counts = np.unique(task.strata[tested], return_counts=True)
    evidence = len(counts) ** 2 / (1 / counts).sum()  # rows, if the classes were balanced
    unitless = isinstance(task.scoring, str) and not task.scoring.startswith("neg_")
    unit = 1.0 if unitless else abs(scores).max() or 1.0
    noise, crowding = unit / np.sqrt(evidence), objective.candidates / _SHORTLIST
    costs = _Costs(
        objective.costs.columns + crowding * _COLUMN_COST * unit / evidence, _DOUBLING_COST * unit
    )

    net = scores - costs(prefixes)
    weights = np.exp(_SHARPNESS * (net - net.max()) / noise)
    length = np.exp(np.average(np.log(np.maximum(prefixes.sum(axis=1), 1)), weights=weights))
    # A column ahead of that length earns a bonus, and one behind it pays.
    places = np.log(np.arange(1, objective.candidates + 1) / (length + 0.5))
    ranked = costs.columns + crowding * _RANK_COST * noise * places
    return costs._replace(columns=ranked), round(length)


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
