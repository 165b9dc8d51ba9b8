import pandas as pd
import pytest

from jaxmh.cli.main import main
from tests.studies.synthetic import cec, random_study


@pytest.fixture(autouse=True)
def _no_compilation_cache(monkeypatch):
    monkeypatch.setattr("jaxmh.engine.enable_persistent_cache", lambda: None)


def test_a_report_of_chosen_algorithms_and_added_results(tmp_path, capsys):
    random_study(["a", "b", "c(x=1, y=2)"], [cec(1), cec(3)], path=tmp_path)
    (tmp_path / "x.csv").write_text("algorithm,problem,error\nx,F1,0\nx,F3,0\n")
    flags = ["--add", f"{tmp_path}/x.csv", "--algorithms", "x,a", "c(x=1, y=2)", "--formats", "csv"]
    assert main(["report", str(tmp_path), "--out", str(tmp_path), *flags]) == 0
    assert "p-values of x against" in capsys.readouterr().out
    standings = pd.read_csv(tmp_path / "report/standings.csv", index_col=0)
    assert {*standings.index} == {"x", "a", "c(x=1, y=2)"}
    assert standings.loc["x", "cec2017_score"] == 100
    assert pd.read_csv(tmp_path / "runs.csv")["algorithm"].nunique() == 4


def test_a_wide_table_is_split_to_fit_the_terminal(tmp_path, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    random_study([f"name{i}" for i in range(9)], [cec(1), cec(3)], path=tmp_path)
    assert main(["report", str(tmp_path), "--formats", "csv"]) == 0
    tables = capsys.readouterr().out.partition("Report:")[0]
    assert max(map(len, tables.splitlines())) <= 80
    assert all(tables.count(f"name{i}") >= 2 for i in range(9))


def test_a_folder_without_a_study_is_named(tmp_path, capsys):
    assert main(["report", str(tmp_path / "typo")]) == 2
    assert "typo holds no study" in capsys.readouterr().err
    assert not (tmp_path / "typo").exists()
