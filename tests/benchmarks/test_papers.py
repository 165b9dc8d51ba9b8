import argparse
import os

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.model_selection import train_test_split
from sklearn.naive_bayes import GaussianNB

from benchmarks import eacsidgwo, ecpo_selection, fscoa, gjo_gwo, papers
from jaxmh import Results, SelectionProblem, dataset_names, load_dataset, minimize
from jaxmh.cli import _specs

needs_data = pytest.mark.skipif("JAXMH_DATA" not in os.environ, reason="JAXMH_DATA is not set")


def table(rows=80, columns=7, seed=0):
    """Only the first column tells the class."""
    generator = np.random.default_rng(seed)
    y = np.arange(rows) % 2
    X = generator.normal(size=(rows, columns))
    X[:, 0] += 1.5 * y
    return pd.DataFrame(X).add_prefix("x"), pd.Series(y)


@pytest.fixture(autouse=True)
def _offline(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("jaxmh.engine.enable_persistent_cache", lambda: None)
    for script in (eacsidgwo, ecpo_selection, gjo_gwo):
        monkeypatch.setattr(script, "load_dataset", lambda name: table(seed=len(name)))
    monkeypatch.setattr(fscoa, "load_dataset", lambda name: table(columns=6, seed=ord(name[0])))


def run(script, flags):
    small = "--runs 2 --budget 60 --folds 2 --formats csv --out out"
    return script.main([*small.split(), *flags.split()])


@given(st.lists(st.integers(0, 3), min_size=6, max_size=60), st.integers(2, 6))
def test_folds_partition_the_rows_and_share_out_each_class(labels, count):
    labels, rows = np.array(labels), 100 + np.arange(len(labels))
    splits = papers.folds(rows, labels, count)
    assert sorted(np.concatenate([test for _, test in splits])) == rows.tolist()
    assert all(sorted([*train, *test]) == rows.tolist() for train, test in splits)
    counts = np.array([np.bincount(labels[test - 100], minlength=4) for _, test in splits])
    assert np.ptp(counts, axis=0).max() <= 1


@pytest.mark.parametrize(
    "searches",
    [
        ecpo_selection.one_search_per_fold,
        gjo_gwo.hold_out_a_fifth,
        fscoa.split_with_seed_42,
        eacsidgwo.cross_validation,
    ],
)
def test_no_search_sees_the_rows_that_it_is_held_out_on(searches, tmp_path):
    settings = argparse.Namespace(algorithms="de", out=tmp_path, budget=1, seed=0, folds=4)
    selection = papers.Selection(settings, "nb", searches)
    selection.add("table", *table(), estimator=GaussianNB())
    assert sorted(row for p in selection.held_out for row in p.held_out_rows) == list(range(80))
    for problem in selection.held_out:
        assert sorted([*problem.search_rows, *problem.held_out_rows]) == list(range(80))
    assert not any(len(problem.held_out_rows) for problem in selection.paper)


def test_fscoa_reports_what_scikit_learn_gives_for_its_subsets(tmp_path, capsys):
    flags = "--parts selection --classifiers nb,dt --datasets CM1,MW1 --algorithms fscoa"
    assert run(fscoa, flags) == 0
    printed = capsys.readouterr().out
    for words in ("search optimised", "held-out rows", "as published", "Tables 4 and 5"):
        assert words in printed

    X, y = fscoa.load_dataset("CM1")
    X = np.column_stack([np.arange(1, 81), X])
    train, test = train_test_split(np.arange(80), test_size=0.2, random_state=42)
    masks = Results.load(tmp_path / "out/nb-60/paper").solutions("fscoa", "CM1").to_numpy()
    scores = [
        GaussianNB().fit(X[train][:, m], y[train]).score(X[test][:, m], y[test]) for m in masks
    ]
    figures = pd.read_csv(tmp_path / "out/nb-60/figures.csv", index_col=[0, 1])
    assert figures.loc[("CM1", "fscoa"), "optimised"] == pytest.approx(100 * np.mean(scores))
    assert figures.loc[("CM1", "fscoa"), "features"] == masks.sum(axis=1).mean()
    for part in ("paper", "held-out"):
        assert set(pd.read_csv(tmp_path / f"out/nb-60/{part}/runs.csv")["evaluations"]) == {60}


@pytest.mark.parametrize(
    ("script", "flags", "expected"),
    [
        (ecpo_selection, "--datasets glass --algorithms bpso", "as published"),
        (eacsidgwo, "--datasets WPBC --algorithms bpso --classifier svm --budget 5", "held-out"),
        (gjo_gwo, "--parts selection,times --datasets Zoo --algorithms gjo-gwo", "Milliseconds"),
        (
            gjo_gwo,
            "--quick --parts functions --functions sphere --function-runs 4 --function-budget 300",
            "Wilcoxon",
        ),
    ],
)
def test_each_script_runs_to_its_tables(script, flags, expected, capsys):
    assert run(script, flags) == 0
    assert expected in capsys.readouterr().out


@pytest.mark.parametrize("script", [eacsidgwo, ecpo_selection, fscoa, gjo_gwo])
def test_the_protocols_name_real_algorithms_and_datasets(script):
    assert script.QUICK.keys() <= script.PAPER.keys()
    for protocol in (script.PAPER, script.QUICK):
        assert set(protocol["datasets"]) <= set(dataset_names())
        assert len(_specs.algorithms([protocol["algorithms"]])) > 2


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--folds 1", "--folds must be 0 or at least 2"),
        ("--folds 99", "too few for 99 folds"),
        ("--held-out-runs 0", "--held-out-runs must be between"),
        ("--classifiers svm", "There is no classifier"),
        ("--algorithms fscoaa", "Did you mean 'fscoa'"),
    ],
)
def test_bad_flags_are_refused_before_any_run(flags, message, tmp_path, capsys):
    assert run(fscoa, f"--parts selection {flags}") == 2
    assert message in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_cdo_gives_its_published_figures():
    figures = fscoa.cdo_figures(seed=0)["median"]
    assert 1e-280 < figures["sphere"] < 1e-250
    assert figures["rosenbrock"] == pytest.approx(27.2, abs=0.3)
    assert figures["sphere at -0.5"] == pytest.approx(7.5)
    assert figures["shifted sphere"] == pytest.approx(4e4, rel=0.1)


@needs_data
@pytest.mark.slow
def test_fscoa_with_naive_bayes_is_within_two_points_of_table_2():
    gaps = []
    for name in fscoa.PAPER["datasets"]:
        X, y = load_dataset(name)
        (cv,) = fscoa.split_with_seed_42(np.arange(len(y)), y)
        options = {"scoring": "accuracy", "scale": False, "size_weight": 0}
        problem = SelectionProblem(fscoa.numbered(X), y, estimator=GaussianNB(), cv=cv, **options)
        errors = minimize(problem, algorithm="fscoa", budget=6000, runs=10, seed=0).runs.fun
        published = fscoa.table_2().loc[("nb", name, "fscoa"), "optimised"]
        gaps.append(100 - 100 * errors.mean() - published)
    assert (np.abs(gaps) <= 2).sum() >= 10
