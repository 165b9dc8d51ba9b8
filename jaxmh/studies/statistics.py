"""Tests and scores for comparing optimizers. Lower values are better throughout."""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats

# Past this many pairs MATLAB, and so most papers of the field, use the normal approximation.
_MOST_EXACT_PAIRS = 15
_CEC2017_WEIGHTS = {10: 0.1, 30: 0.2, 50: 0.3, 100: 0.4}


class Outcome(NamedTuple):
    """A two-sided test of two samples."""

    p_value: float
    first_is_lower: bool


class Friedman(NamedTuple):
    """Friedman's test of whether all algorithms rank alike.

    Attributes
    ----------
    mean_ranks : pandas.Series
    problems : int
    chi_square, p_value : float
        Without a correction for ties, as in Demšar (2006).
    tied_chi_square, tied_p_value : float
        Corrected for ties, as in SciPy.
    iman_davenport, iman_davenport_p_value : float
        The F statistic derived from `chi_square`, which is less conservative.
    """

    mean_ranks: pd.Series
    problems: int
    chi_square: float
    p_value: float
    tied_chi_square: float
    tied_p_value: float
    iman_davenport: float
    iman_davenport_p_value: float

    @property
    def standard_error(self) -> float:
        """Of the difference between two mean ranks."""
        k = len(self.mean_ranks)
        return math.sqrt(k * (k + 1) / (6 * self.problems))

    def holm(self, control: str, alpha: float = 0.05) -> pd.DataFrame:
        """Holm's step-down test of `control` against each rival, smallest p first.

        The verdict is "+" where the control is significantly better, "-" where it is worse.
        """
        rivals = self.mean_ranks.drop(control)
        z = ((rivals - self.mean_ranks[control]) / self.standard_error).to_numpy()
        p = 2 * stats.norm.sf(np.abs(z))
        table = pd.DataFrame({"mean_rank": rivals, "z": z, "p_value": p, "p_holm": holm(p)})
        table["verdict"] = verdicts(table["p_holm"], z > 0, alpha)
        return table.sort_values("p_value", kind="stable")

    def critical_difference(self, alpha: float = 0.05) -> float:
        """Nemenyi's least significant gap between any two mean ranks."""
        quantile = stats.studentized_range.isf(alpha, len(self.mean_ranks), np.inf)
        return float(quantile / math.sqrt(2) * self.standard_error)


def signed_rank(first: ArrayLike, second: ArrayLike) -> Outcome:
    """Wilcoxon's signed-rank test of paired samples. Equal pairs are dropped.

    Exact for up to 15 unequal pairs, ties included; otherwise the normal approximation
    without a continuity correction.
    """
    a, b = np.asarray(first, float), np.asarray(second, float)
    differences = a[a != b] - b[a != b]
    if not len(differences):
        return Outcome(1.0, False)
    ranks = np.sign(differences) * stats.rankdata(np.abs(differences))
    if len(ranks) > _MOST_EXACT_PAIRS:
        p = stats.wilcoxon(ranks, correction=False, method="asymptotic").pvalue
    else:
        # SciPy's exact method assumes no ties, so count over every pattern of signs.
        sums = np.zeros(1)
        for rank in ranks:
            sums = np.concatenate([sums - rank, sums + rank])
        p = np.mean(np.abs(sums) >= abs(ranks.sum()))
    return Outcome(float(p), bool(ranks.sum() < 0))


def rank_sum(first: ArrayLike, second: ArrayLike) -> Outcome:
    """Wilcoxon's rank-sum (Mann-Whitney) test of independent samples."""
    a, b = np.asarray(first, float), np.asarray(second, float)
    if (a == a[0]).all() and (b == a[0]).all():
        return Outcome(1.0, False)
    result = stats.mannwhitneyu(a, b)
    return Outcome(float(result.pvalue), bool(result.statistic < len(a) * len(b) / 2))


def a12(first: ArrayLike, second: ArrayLike) -> float:
    """Vargha and Delaney's effect size: the chance that `first` is lower, ties counting half."""
    a, b = np.sort(np.asarray(first, float)), np.asarray(second, float)
    lower = np.searchsorted(a, b, "left") + np.searchsorted(a, b, "right")
    return float(lower.sum() / (2 * len(a) * len(b)))


def holm(p_values: ArrayLike) -> np.ndarray:
    """P-values adjusted by Holm's step-down method, in the order given."""
    p = np.asarray(p_values, float)
    order = np.argsort(p)
    adjusted = np.empty_like(p)
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return np.minimum(adjusted, 1.0)


def check_alpha(alpha: float) -> None:
    if not 0 < alpha < 1:
        raise ValueError(f"alpha must lie between 0 and 1, not {alpha}.")


def verdicts(p_values: ArrayLike, better: ArrayLike, alpha: float) -> np.ndarray:
    """The sign "+" where significantly better, "-" where significantly worse, else "="."""
    check_alpha(alpha)
    return np.where(np.asarray(p_values) < alpha, np.where(better, "+", "-"), "=")


def mid_ranks(values: pd.DataFrame) -> pd.DataFrame:
    """Rank each row from 1, the lowest value. Ties share the mean of their ranks."""
    return values.rank(axis=1, method="average")


def friedman(ranks: pd.DataFrame) -> Friedman:
    """Friedman's test on ranks with a row per problem and a column per algorithm.

    A row may be the mean of several rankings, as when a dataset is tried with several classifiers.
    """
    n, k = ranks.shape
    if n < 2 or k < 2:
        raise ValueError(
            f"Friedman's test needs 2 algorithms that share 2 problems; here {k} share {n}."
        )
    centred = ranks.to_numpy(float) - (k + 1) / 2
    if not np.allclose(centred.sum(axis=1), 0):
        raise ValueError(f"Each row must hold mid-ranks, which add up to {k * (k + 1) // 2}.")
    between = float((centred.sum(axis=0) ** 2).sum())
    chi_square = 12 * between / (n * k * (k + 1))
    tied = (k - 1) * between / float((centred**2).sum()) if between else 0.0

    if math.isclose(chi_square, n * (k - 1)):
        # All problems agree. F is infinite, but the chance of that is known exactly.
        f, f_p_value = math.inf, math.exp((1 - n) * math.lgamma(k + 1))
    else:
        f = (n - 1) * chi_square / (n * (k - 1) - chi_square)
        f_p_value = float(stats.f.sf(f, k - 1, (k - 1) * (n - 1)))
    p_value, tied_p_value = stats.chi2.sf([chi_square, tied], k - 1).tolist()
    return Friedman(ranks.mean(), n, chi_square, p_value, tied, tied_p_value, f, f_p_value)


def cec2017_score(mean_errors: pd.DataFrame, dims: ArrayLike) -> pd.DataFrame:
    """The CEC2017 competition's score out of 100, half for errors and half for ranks.

    Parameters
    ----------
    mean_errors : pandas.DataFrame
        A row per function and dimension, and a column per algorithm.
    dims : array-like
        The dimension of each row. 10, 30, 50 and 100 weigh 0.1 to 0.4. Others have no weight in
        the competition, so they count only when no row has one of those four.
    """
    weights = np.array([_CEC2017_WEIGHTS.get(dim, 0.0) for dim in np.asarray(dims)])
    if not weights.any():
        weights += 1

    def points(table: pd.DataFrame) -> pd.Series:
        total = table[weights > 0].mul(weights[weights > 0], axis=0).sum()
        return (50 * total.min() / total).where(total > total.min(), 50.0)

    errors, ranks = points(mean_errors.clip(lower=0)), points(mid_ranks(mean_errors))
    return pd.DataFrame({"error_score": errors, "rank_score": ranks, "score": errors + ranks})
