"""The EACSIDGWO paper's experiment: feature selection on six biomedical datasets.

Standard cuckoo search behind the same sigmoid stands in for the paper's EBCSA.
"""

import argparse
import sys
from collections.abc import Sequence

import numpy as np
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

from benchmarks import papers
from jaxmh import load_dataset
from jaxmh.algorithms import BEACSIDGWO
from jaxmh.selection.scoring.splits import Split

CLASSIFIERS = {"knn": KNeighborsClassifier(5), "svm": SVC()}
PAPER = {
    "algorithms": "beacsidgwo,aco,ga,bpso,cs",
    "datasets": ["WPBC", "WDBC", "SPECTF", "Ovarian", "CNS", "Colon"],
    "classifier": "knn",
    "runs": 10,
    "budget": 30 + 100 * 127,  # 100 iterations of EACSIDGWO
    "folds": 5,
}
QUICK = {
    "algorithms": "beacsidgwo,ga,cs",
    "datasets": ["WPBC", "Colon"],
    "runs": 2,
    "budget": 300,
    "folds": 3,
}


def cross_validation(rows: np.ndarray, labels: np.ndarray) -> list[list[Split]]:
    return [papers.folds(rows, labels, 10)]


def run(settings: argparse.Namespace) -> int:
    selection = papers.Selection(settings, settings.classifier, cross_validation)
    for name in settings.datasets:
        selection.add(
            name,
            *load_dataset(name),
            estimator=CLASSIFIERS[settings.classifier],
            size_weight=BEACSIDGWO.size_weight,
            transfer=BEACSIDGWO.transfer,
        )
    papers.show_selection(selection.run())
    return 0


def main(argv: Sequence[str] | None = None) -> int:
    parser = papers.command("eacsidgwo", __doc__)
    parser.add_argument("--classifier", choices=CLASSIFIERS, help="default: knn; svm is far slower")
    return papers.start(run, parser.parse_args(argv), PAPER, QUICK)


if __name__ == "__main__":
    sys.exit(main())
