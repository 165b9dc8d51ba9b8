import sys

import pandas as pd
import pytest

from jaxmh.cli import _specs
from jaxmh.cli.main import main

MINE = """
import jaxmh
from tests.studies.tiny import Wander, bowl

class Mine(Wander):
    def step(self, key, state, evaluate):
        return super().step(key, state, evaluate)

problems = [bowl("first"), bowl("second", 0.5)]
"""


@pytest.fixture(autouse=True)
def _in_a_project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    monkeypatch.setattr("jaxmh.engine.enable_persistent_cache", lambda: None)
    (tmp_path / "mine.py").write_text(MINE)


def test_a_users_file_becomes_tables(tmp_path, capsys):
    command = [
        "compare",
        "-p",
        "mine.py",
        "--runs",
        "4",
        "--budget",
        "6e1",
        "--formats",
        "csv",
        "-a",
    ]
    assert main([*command, "mine.py,short=mine.py:Mine(reach=0.01)"]) == 0
    (folder,) = tmp_path.glob("results/*")
    runs = pd.read_csv(folder / "runs.csv")
    assert runs.groupby(["algorithm", "problem"]).size().tolist() == [4] * 4
    assert "p-values of mine against each rival" in capsys.readouterr().out
    assert pd.read_csv(folder / "report/standings.csv")["algorithm"].tolist() == ["mine", "short"]

    assert main([*command, "mine.py", "--seed", "1"]) == 0  # in a folder of its own
    assert main([*command, "mine.py", "--seed", "1", "--out", str(folder)]) == 2
    assert "seed was 0 and is now 1" in capsys.readouterr().err
    assert main([*command, "mine.py", "--out", str(folder)]) == 0
    assert "8 more runs" in capsys.readouterr().out


def test_what_a_users_problem_measures_can_be_the_metric(tmp_path):
    measuring = "problems.pop()\nproblems[0].measure = lambda x: {'first': x[:, 0]}"
    (tmp_path / "measuring.py").write_text(MINE + measuring)
    flags = "-a measuring.py -p measuring.py --runs 4 --budget 60 --formats csv --metric first"
    assert main(["compare", *flags.split()]) == 0


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("DE, pso,", ["de", "pso"]),
        ("=1+1=de(crossover_rate=0.75)", ["=1+1"]),
        ("de(crossover_rate=[0.1, 0.2])", ["de(crossover_rate=0.1)", "de(crossover_rate=0.2)"]),
        (
            "crisscross(base=[pso, de(population_size=9)], vertical=pairs)",
            [
                "crisscross-pso(vertical=pairs)",
                "crisscross-de(base__population_size=9, vertical=pairs)",
            ],
        ),
    ],
)
def test_algorithms_are_parsed(text, names):
    assert [name for found in _specs.algorithms([text]) for name in found] == names


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("cec2017:1-4,F30", ["cec2017-f1", "cec2017-f3", "cec2017-f4", "cec2017-f30"]),
        ("CEC2022-f5", ["cec2022-f5"]),
        ("shifted:sphere", ["sphere-shifted"]),
    ],
)
def test_problems_are_parsed(text, names):
    found = _specs.any_problems(text, [10], None)
    assert [(problem.name, problem.dim) for problem in found] == [(name, 10) for name in names]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["-a", "dee"], "Did you mean 'de'"),
        (["-a", "de(0.5)"], "Cannot read"),
        (["-a", "de(crossover_rate=__import__('os').getpid())"], "finite number"),
        (["-a", "crisscross"], "needs a value for base"),
        (["-a", "mine.py:Other"], "Unknown name"),
        (["-a", "absent.py"], "absent.py"),
        (["-a", "faulty.py"], "faulty.py, line 2: ZeroDivisionError"),
        (["-p", "cec2017:2"], "F2 was dropped"),
        (["-p", "cec2071"], "Did you mean 'cec2017'"),
        (["--control", "pso"], "no algorithm 'pso'"),
        (["--formats", "word"], "no format 'word'"),
        (["--metric", "eror"], "no metric 'eror'. Choose from: error, best."),
        (["--metric", "held_out_score"], "no metric 'held_out_score'"),
        (["--alpha", "5"], "between 0 and 1"),
    ],
)
def test_mistakes_are_named_before_anything_runs(tmp_path, capsys, flags, message):
    (tmp_path / "faulty.py").write_text("\n1 / 0")
    assert main(["compare", "-a", "de", "-p", "cec2017:1", *flags]) == 2
    assert message in capsys.readouterr().err
    assert not (tmp_path / "results").exists()
