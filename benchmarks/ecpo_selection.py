"""The ECPO paper's feature selection: binary ECPO against five rivals, Tables 6 and 7."""

import argparse
import sys
from collections.abc import Sequence

import numpy as np
from sklearn.neighbors import KNeighborsClassifier

from benchmarks import papers, scores
from jaxmh import load_dataset
from jaxmh.algorithms import BECPO
from jaxmh.selection.scoring.splits import Split

PAPER = {
    "algorithms": "becpo,bgwo,bgsa,bpso,bba,bssa",
    "datasets": papers.listed("Australian,cmc,hepatitis,glass,heart,Leukemia,Leukemia1,M-of-n"),
    "runs": 1,
    "budget": 30_000,  # the rivals' 1,000 iterations; the paper's ECPO spends three times as much
    "folds": 10,
}
QUICK = {"algorithms": "becpo,bgwo,bpso", "datasets": ["cmc", "glass"], "budget": 300, "folds": 3}


def one_search_per_fold(rows: np.ndarray, labels: np.ndarray) -> list[list[Split]]:
    return [[split] for split in papers.folds(rows, labels, 10)]


def run(settings: argparse.Namespace) -> int:
    selection = papers.Selection(settings, "knn", one_search_per_fold)
    for name in settings.datasets:
        X, y = load_dataset(name)
        if name.lower() == "heart":
            y = y > 0  # the published errors fit two classes, not the five that Table 5 lists
        selection.add(name, X, y, estimator=KNeighborsClassifier(1), size_weight=BECPO.size_weight)
    tables = scores.published("ecpo_tables6_7").set_index(["dataset", "algorithm"])
    papers.show_selection(selection.run(), tables.assign(optimised=100 - 100 * tables["error"]))
    return 0


def main(argv: Sequence[str] | None = None) -> int:
    parser = papers.command("ecpo_selection", __doc__)
    return papers.start(run, parser.parse_args(argv), PAPER, QUICK)


if __name__ == "__main__":
    sys.exit(main())
