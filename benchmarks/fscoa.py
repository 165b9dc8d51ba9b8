"""The FSCOA paper's experiment on 12 NASA datasets (Tables 2 to 5), and CDO's own figures."""

import argparse
import sys
from collections.abc import Sequence

import numpy as np
import pandas as pd
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis
from sklearn.model_selection import train_test_split
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier

from benchmarks import papers, scores
from jaxmh import Problem, classical, load_dataset, minimize
from jaxmh.selection.scoring.splits import Split
from jaxmh.studies.statistics import mid_ranks

CLASSIFIERS = {
    "knn": KNeighborsClassifier(3),
    "dt": DecisionTreeClassifier(criterion="entropy", random_state=0),
    "nb": GaussianNB(),
    # The class covariances are singular. Shrinking them needs columns of one scale.
    "qda": QuadraticDiscriminantAnalysis(solver="eigen", shrinkage=0.01, tol=1e-10),
}
PAPER = {
    "parts": ["cdo", "selection"],
    "algorithms": "fscoa,fsde,fspso,fsga,fsaco",
    "datasets": papers.listed("CM1,JM1,KC1,KC3,MC1,MC2,MW1,PC1,PC2,PC3,PC4,PC5"),
    "classifiers": list(CLASSIFIERS),
    "runs": 10,
    "budget": 6_000,
    "folds": 5,
}
QUICK = {
    "algorithms": "fscoa,fsde,fsga",
    "datasets": ["CM1", "MW1"],
    "classifiers": ["knn", "nb"],
    "runs": 3,
    "budget": 300,
    "folds": 3,
}


def cdo_figures(seed: int) -> pd.DataFrame:
    box, shift = [(-100, 100)] * 30, np.random.default_rng(0).uniform(-80, 80, 30)
    published = {
        classical("sphere", dim=30): 2.29e-262,
        classical("rosenbrock", dim=30): 27.24,
        Problem(lambda x: ((x + 0.5) ** 2).sum(), box, "sphere at -0.5"): 7.5,
        Problem(lambda x: ((x - shift) ** 2).sum(), box, "shifted sphere"): np.nan,
    }
    rows = {}
    for problem, figure in published.items():
        found = minimize(problem, algorithm="cdo", budget=30_000, runs=10, seed=seed)
        rows[problem.name] = figure, found.fun, np.median(found.runs.fun), problem(np.zeros(30))
    return pd.DataFrame(rows, ["published best", "best", "median", "at the origin"]).T


def check_cdo(settings: argparse.Namespace) -> None:
    table = cdo_figures(settings.seed)
    papers.show("CDO: 10 runs of 30,000 evaluations, 30 variables", table, "{:.4g}")


def split_with_seed_42(rows: np.ndarray, labels: np.ndarray) -> list[list[Split]]:
    train, test = train_test_split(np.sort(rows), test_size=0.2, random_state=42)
    return [[(train, test)]]


def numbered(X: pd.DataFrame) -> pd.DataFrame:
    """Table 2's figures without selection come out only with the row number as a feature."""
    return pd.concat([pd.Series(range(1, len(X) + 1), X.index, name="row"), X], axis=1)


def select_with(classifier: str, settings: argparse.Namespace) -> pd.DataFrame:
    selection, majority = papers.Selection(settings, classifier, split_with_seed_42), {}
    options = {"estimator": CLASSIFIERS[classifier], "scale": classifier == "qda"}
    for name in settings.datasets:
        X, y = load_dataset(name)
        selection.add(name, X, y, paper_X=numbered(X), size_weight=0, **options)
        (((_, test),),) = split_with_seed_42(np.arange(len(y)), y)
        majority[name] = [100 * part.value_counts(normalize=True).max() for part in (y[test], y)]

    figures = selection.run()
    print(f"== {classifier} ==\n")
    papers.show_selection(figures, table_2().loc[classifier])
    table = pd.DataFrame(majority, ["the paper's test rows", "all rows"])
    papers.show("Accuracy of always naming the larger class, %", table)
    return figures


def table_2() -> pd.DataFrame:
    table = scores.published("fscoa_table2").rename(columns={"accuracy": "optimised"})
    return table.set_index(["classifier", "dataset", "algorithm"])


def select_features(settings: argparse.Namespace) -> None:
    classifiers = papers.chosen(settings.classifiers, CLASSIFIERS, "classifier")
    figures = pd.concat({name: select_with(name, settings) for name in classifiers})
    figures["published"] = table_2()["optimised"].reindex(figures.index)
    print(f"== {', '.join(classifiers)} together (Tables 4 and 5) ==\n")
    for column in figures.drop(columns="features").dropna(axis=1):
        ranks = mid_ranks(-papers.wide(figures[column])).groupby("dataset", sort=False).mean()
        papers.show(f"Mean rank over the classifiers: {column} accuracy", ranks)
        papers.show_ranks("Over the datasets", ranks)


PARTS = {"cdo": check_cdo, "selection": select_features}


def main(argv: Sequence[str] | None = None) -> int:
    parser = papers.command("fscoa", __doc__)
    parser.add_argument("--parts", type=papers.listed, help="default: cdo,selection")
    parser.add_argument("--classifiers", type=papers.listed, help="default: knn,dt,nb,qda")
    return papers.start(papers.run_parts(PARTS), parser.parse_args(argv), PAPER, QUICK)


if __name__ == "__main__":
    sys.exit(main())
