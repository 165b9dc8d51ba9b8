"""Comparing errors as the CEC competitions do."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from jaxmh.engine import SOLVED_ERROR


def published(name: str) -> pd.DataFrame:
    return pd.read_csv(Path(__file__).parent / "published" / f"{name}.csv")


def three_digits(errors: pd.Series) -> pd.Series:
    """Round errors so that those below 1e-8, or equal to three digits, tie."""
    return errors.clip(lower=SOLVED_ERROR).map(lambda error: float(f"{error:.3g}"))


def wins_ties_losses(own: pd.Series, rivals: pd.DataFrame) -> pd.Series:
    """Count, for each rival, the functions on which `own` is lower, equal and higher."""
    signs = np.sign(rivals.apply(three_digits).sub(three_digits(own), axis=0))
    return signs.apply(lambda column: " / ".join(str((column == s).sum()) for s in (1, 0, -1)))


def beyond_chance(gap: Any, std: Any, runs: Any, their_std: Any, their_runs: Any) -> np.ndarray:
    """Say where a gap between two means fails Welch's test at the 1% level."""
    numbers = map(np.asarray, (gap, std, runs, 0.0, their_std, their_runs))
    return stats.ttest_ind_from_stats(*numbers, equal_var=False).pvalue < 0.01
