import json

import numpy as np
import openpyxl
import pandas as pd
import pytest

from jaxmh.cli.main import main


@pytest.fixture(autouse=True)
def _in_a_scratch_folder(monkeypatch, tmp_path):
    monkeypatch.setattr("jaxmh.engine.enable_persistent_cache", lambda: None)
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def frame():
    """Sorted by class, so that the ID would predict it. Only a and =b matter."""
    X = np.random.default_rng(0).normal(size=(90, 4)).round(3)
    table = pd.DataFrame(X, columns=["a", "=b", "c", "d"])
    table["Outcome"] = np.where(X[:, 0] + X[:, 1] > 0, "ill", "-well")
    table = table.sort_values("Outcome", ignore_index=True)
    table.insert(0, "Patient ID", np.arange(100, 190))
    table.to_csv("data.csv", index=False)
    return table


def select(capsys, *options):
    assert main(["select", *options, "--folds", "2"]) == 0
    printed = capsys.readouterr().out
    return json.loads(printed) if "--json" in options else printed


def test_the_report_names_the_target_the_id_and_the_scores(frame, capsys, tmp_path):
    printed = select(capsys, "data.csv", "--plot", "figure.svg", "--out", "small.xlsx")
    for words in ("Target: Outcome", "row IDs: Patient ID", "Selected 2 of 4", "majority class"):
        assert words in printed
    assert "</svg>" in (tmp_path / "figure.svg").read_text("utf-8")
    header = next(openpyxl.load_workbook("small.xlsx").active.rows)
    assert [cell.value for cell in header] == ["Patient ID", "a", "=b", "Outcome"]
    assert {cell.data_type for cell in header} == {"s"}


def test_a_messy_file_with_missing_targets(frame, capsys, tmp_path):
    frame.loc[[3, 70], "Outcome"] = "n.k."
    text = "Étude\n\n" + frame.to_csv(sep=";", decimal=",", index=False)
    (tmp_path / "messy.csv").write_text(text, "cp1252")
    options = ["--encoding", "cp1252", "--missing", "n.k.", "--out", "small.csv", "--json"]
    found = select(capsys, "messy.csv", *options)
    assert found["selected"] == ["a", "=b"]
    assert (found["rows"], found["rows_without_target"], found["features"]) == (88, 2, 4)
    assert found["held_out_score"] > 0.85 > found["baseline_score"]
    assert {"all_features_score", "search_score"} < set(found)
    written = pd.read_csv("small.csv")
    assert written["'=b"].tolist() == frame["=b"].tolist()
    assert set(written["Outcome"].dropna()) == {"ill", "'-well"}


def test_it_says_when_selection_does_not_help(frame, capsys):
    assert "Selection does not help" in select(capsys, "data.csv", "--drop", "a", "=b")


def test_a_quantity_with_columns_that_must_stay(frame, capsys):
    frame.assign(Outcome=3 * frame["c"]).to_csv("data.csv", index=False)
    options = ["--keep", "d", "--max-features", "2", "--model", "linear", "--json"]
    found = select(capsys, "data.csv", *options)
    assert (found["selected"], found["scoring"]) == (["c", "d"], "r2")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["absent.csv"], "absent.csv"),
        (["data.csv", "--target", "Outcom"], "Did you mean 'Outcome'"),
        (["data.csv", "--target", "a", "--task", "classification"], "not classes"),
        (["data.csv", "--target", "a", "--model", "qda"], "predicts classes"),
        (["data.csv", "--keep", "a", "--drop", "a"], "two roles"),
        (["data.csv", "--separator", ";"], "--separator"),
        (["data.csv", "--folds", "1"], "--folds"),
        (["data.csv", "--max-features", "0"], "--max-features"),
        (["data.csv", "--out", "data.csv", "--force"], "is the input file"),
        (["data.csv", "--out", "old.csv"], "--force"),
        (["data.csv", "--plot", "figure.doc"], ".png"),
    ],
)
def test_bad_input_is_told_in_one_line(options, message, frame, capsys, tmp_path):
    (tmp_path / "old.csv").write_text("precious")
    assert main(["select", *options]) == 2
    assert message in capsys.readouterr().err
    assert (tmp_path / "old.csv").read_text() == "precious"


@pytest.mark.parametrize("pattern", ["{:05}", "1234567890123456{}"])
def test_identifiers_are_written_with_every_digit(frame, pattern):
    written = [pattern.format(number) for number in frame["Patient ID"]]
    frame.assign(**{"Patient ID": ["", *written[1:]]}).to_csv("data.csv", index=False)
    assert main(["select", "data.csv", "--budget", "20", "--folds", "2", "--out", "o.csv"]) == 0
    assert pd.read_csv("o.csv", dtype=str)["Patient ID"].tolist()[1:] == written[1:]
