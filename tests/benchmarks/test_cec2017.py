import pandas as pd
import pytest

from benchmarks import cec2017
from jaxmh.cli import _study


@pytest.fixture(autouse=True)
def _no_compilation_cache(monkeypatch):
    monkeypatch.setattr("jaxmh.engine.enable_persistent_cache", lambda: None)


@pytest.mark.parametrize(
    ("flags", "algorithms", "functions", "budget"),
    [
        ([], "ecpo po sma woa mfo ba sca pso de", [1, *range(3, 31)], 300_000),
        (["--quick"], "ecpo po pso de", [1, 5, 15, 21], 30_000),
        (["--quick", "--functions", "3"], "ecpo po pso de", [3], 30_000),
    ],
)
def test_the_declared_protocols(monkeypatch, flags, algorithms, functions, budget):
    monkeypatch.setattr(_study, "run_and_report", lambda study, *_: study)
    study = cec2017.main(flags)
    assert list(study.algorithms) == algorithms.split()
    assert {algorithm.population_size for algorithm in study.algorithms.values()} == {30}
    assert study.budgets == {(f"cec2017-f{number}", 30): budget for number in functions}
    assert (study.runs, study.seed) == (30, 0)


def test_the_command_ends_with_the_papers_tables_and_plots(tmp_path, capsys):
    flags = "--algorithms de,pso --functions 5 --dim 10 --runs 6 --budget 600 --out"
    assert cec2017.main([*flags.split(), str(tmp_path)]) == 0
    runs = pd.read_csv(tmp_path / "runs.csv")
    assert runs["evaluations"].tolist() == [600] * 12
    printed = capsys.readouterr()
    assert f"{runs['best'][:6].mean():.4e}" in printed.out
    assert "Wilcoxon signed-rank p-values of de" in printed.out
    assert "12/12 runs" in printed.err
    assert (tmp_path / "report/figures/convergence.png").exists()
