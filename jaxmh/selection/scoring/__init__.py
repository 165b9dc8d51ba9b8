"""Cross-validated scores for many subsets of a table's columns at once."""

from jaxmh.selection.scoring.scorer import SubsetScorer

__all__ = ["SubsetScorer"]
