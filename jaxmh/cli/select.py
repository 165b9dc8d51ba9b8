"""Choose a table's most useful columns, and estimate honestly how well they predict."""

import argparse
import json
import sys
from pathlib import Path
from typing import Any

_MODELS = ("knn", "bayes", "qda", "tree", "linear", "svm")
_LEAST = {"max_features": 1, "budget": 1, "max_rows": 10, "folds": 2, "seed": 0}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", type=Path, help="CSV or other delimited text, xlsx, ARFF, .mat or Parquet")
    add("--target", metavar="COLUMN", help="name or position from 0 (default: guessed, and shown)")
    add("--task", choices=("classification", "regression"), help="default: from the target")
    add("--groups", metavar="COLUMN", help="rows that share its value are never split up")
    several: dict[str, Any] = {"nargs": "+", "action": "extend", "default": []}
    columns: dict[str, Any] = several | {"metavar": "COLUMN"}
    add("--keep", **columns, help="columns that must be selected")
    add("--drop", **columns, help="columns to ignore")

    add = parser.add_argument_group("search").add_argument
    add("--max-features", type=int, metavar="N")
    add("--model", choices=_MODELS, default="knn", help="what judges a subset (default: 5-NN)")
    add("--scoring", metavar="NAME", help="as in scikit-learn (default: balanced_accuracy or r2)")
    add("--algorithm", default="auto", metavar="NAME", help="see `jaxmh algorithms`")
    add("--budget", type=int, metavar="N", help="subsets scored in each search")
    add("--max-rows", type=int, default=5000, metavar="N", help="rows searched (default: 5000)")
    add("--folds", type=int, default=5, metavar="N", help="outer folds (default: 5)")
    add("--seed", type=int, default=0)

    add = parser.add_argument_group("output").add_argument
    add("--json", action="store_true", help="print one JSON object")
    add("--out", type=Path, metavar="FILE", help="the reduced table: .csv, .tsv, .xlsx or .parquet")
    add("--plot", type=Path, metavar="FILE", help="scores and frequencies: .png, .pdf or .svg")
    add("--force", action="store_true", help="replace existing output files")

    add = parser.add_argument_group("reading (detected by default)").add_argument
    add("--header", action=argparse.BooleanOptionalAction, help="whether the columns have names")
    add("--separator", metavar="CHARACTER", type=lambda text: text.replace("\\t", "\t"))
    add("--decimal", choices=(".", ","), metavar="MARK")
    add("--encoding", default="utf-8-sig", help="default: UTF-8")
    add("--sheet", help="a worksheet, or a matrix of a .mat file")
    add("--missing", **several, metavar="TEXT", help="more spellings of a missing cell")
    add("--text", **columns, help="columns of numbers that are codes, not quantities")


def run(arguments: argparse.Namespace) -> int:
    from jaxmh.cli import _selection_files as files
    from jaxmh.cli._selection_report import describe, figures
    from jaxmh.engine.messages import whole_number

    for option, least in _LEAST.items():
        if (value := getattr(arguments, option)) is not None:
            whole_number(f"--{option.replace('_', '-')}", value, least, 2**31)
    files.check_outputs(arguments.file, arguments.out, arguments.plot, arguments.force)
    table = files.read_input(arguments)

    from jaxmh.selection import FeatureSelector, assess
    from jaxmh.selection.task import is_quantity

    y = table.y
    regression = is_quantity(y, arguments.scoring)
    if arguments.task:
        regression = arguments.task == "regression"
    if not regression:
        if y.nunique() > max(len(y) // 2, 2):
            raise ValueError(
                f"The target {y.name!r} has {y.nunique():,} different values in {len(y):,} rows, "
                "so they are not classes. Name another with --target."
            )
        if y.dtype.kind == "f" and (y % 1).any():
            y = y.astype(str)
    selector = FeatureSelector(
        arguments.algorithm,
        estimator=_estimator(arguments.model, regression),
        scoring=arguments.scoring,
        budget=arguments.budget,
        max_features=arguments.max_features,
        keep=table.keep,
        max_rows=arguments.max_rows,
        random_state=arguments.seed,
    )
    assessment = assess(
        selector, table.X, y, groups=table.groups, cv=arguments.folds, progress=sys.stderr.isatty()
    )

    summary = figures(assessment, table, arguments.model)
    print(json.dumps(summary, indent=2) if arguments.json else describe(summary))
    if arguments.out:
        files.write_reduced(arguments, table, summary["selected"], summary["identifiers"])
    if arguments.plot:
        from jaxmh.cli._selection_plot import plot

        plot(arguments.plot, summary)
    return 0


def _estimator(model: str, regression: bool) -> Any:
    from sklearn import discriminant_analysis, linear_model, naive_bayes, neighbors, svm, tree
    from sklearn.compose import TransformedTargetRegressor
    from sklearn.preprocessing import StandardScaler

    classifiers = {
        "knn": neighbors.KNeighborsClassifier(5),
        "bayes": naive_bayes.GaussianNB(),
        "qda": discriminant_analysis.QuadraticDiscriminantAnalysis(reg_param=0.01),
        "tree": tree.DecisionTreeClassifier(random_state=0),
        "linear": linear_model.LogisticRegression(class_weight="balanced", max_iter=1000),
        "svm": svm.SVC(class_weight="balanced"),
    }
    regressors = {
        "knn": neighbors.KNeighborsRegressor(5),
        "tree": tree.DecisionTreeRegressor(min_samples_leaf=5, random_state=0),
        "linear": linear_model.Ridge(0.1),
        "svm": TransformedTargetRegressor(svm.SVR(), transformer=StandardScaler()),
    }
    if regression and model not in regressors:
        raise ValueError(
            f"--model {model} predicts classes, but the target is a quantity. Choose from "
            f"{', '.join(regressors)}, or pass --task classification."
        )
    return (regressors if regression else classifiers)[model]
