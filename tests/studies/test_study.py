import json

import numpy as np
import pandas as pd
import pytest

from jaxmh.engine import Problem
from jaxmh.studies import PythonProblem, Results, Study, grid
from tests.studies.synthetic import HOSTILE
from tests.studies.tiny import Wander, bowl, on_host, stamps

SMALL = {"runs": 4, "budget": 60}


def test_runs_csv_has_the_values_of_evaluated_points(tmp_path):
    problem = bowl()
    results = Study([Wander()], [problem], **SMALL, path=tmp_path).run()
    runs = pd.read_csv(tmp_path / "runs.csv")
    pd.testing.assert_frame_equal(runs, results.runs, rtol=1e-14)
    assert list(runs) == ["algorithm", "problem", "dim", "run", "best", "error", "evaluations"]
    assert runs["best"].tolist() == pytest.approx(problem(results.solutions("wander", "bowl")))
    assert runs["error"].tolist() == pytest.approx(runs["best"] - 7)
    assert runs["best"].is_unique
    assert results.history("wander", "bowl").loc[60].tolist() == results.runs["best"].tolist()
    index = json.loads((tmp_path / "study.json").read_text())
    assert (index["format"], index["seed"], index["budget"]) == (1, [0], [60])
    assert index["algorithm"][0]["settings"] == {"population_size": 5, "reach": 0.5}
    assert {"jaxmh", "jax", "device"} <= index["environment"][0].keys()


def test_runs_depend_on_the_seed_and_problem_but_not_on_the_rest_of_the_study():
    both = Study(grid(Wander, reach=[0.1, 0.5]), [bowl("a"), bowl("b")], **SMALL).run()
    alone, reseeded = (Study(Wander, bowl("b"), **SMALL, seed=s).run().runs["best"] for s in (0, 1))
    best = both.select("wander(reach=0.5)").runs.groupby("problem")["best"].agg(list)
    assert best["b"] == alone.tolist()
    assert not {*best["b"]} & {*best["a"], *reseeded}


def test_a_grid_is_traced_once():
    class Traced(Wander):
        def step(self, key, state, evaluate):
            traces.append(1)
            return super().step(key, state, evaluate)

    traces = []
    Study(Traced, bowl(), runs=1, budget=60).run()
    before = len(traces)
    results = Study(grid(Traced, reach=[0.1, 0.2, 0.3]), bowl(), runs=1, budget=60).run()
    assert len(traces) == before
    assert results.runs["best"].is_unique


def test_extending_keeps_the_saved_runs_and_their_width(tmp_path):
    first = Study([Wander()], [bowl()], **SMALL, path=tmp_path).run()
    saved = stamps(tmp_path)
    algorithms, problems = [Wander(), Wander(reach=1)], [bowl(), bowl("b", 0.5)]
    whole = Study(algorithms, problems, runs=7, budget=60, path=tmp_path).run()
    assert saved.items() <= stamps(tmp_path).items()
    assert whole.runs["run"].tolist() == [*range(7)] * 4
    pd.testing.assert_frame_equal(whole.runs[:4], first.runs, check_exact=True)
    blocks = whole.cells("bowl")["wander"].blocks.values()
    assert len({block.record["width"] for block in blocks}) == 1

    # A smaller study gets what it asked for, and takes nothing from the folder.
    assert len(Study([Wander()], [bowl()], runs=3, budget=60, path=tmp_path).run().runs) == 3
    assert len(pd.read_csv(tmp_path / "runs.csv")) == 28


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"seed": 1}, "seed was 0 and is now 1"),
        ({"budget": 70, "problems": bowl("other")}, "budget was 60 and is now 70"),
        ({"budget": lambda problem: 35 * problem.dim}, "budget was 60 and is now 70"),
        ({"algorithms": {"mine": Wander(reach=1)}}, "reach of mine was 0.5 and is now 1.0"),
        ({"problems": bowl(centre=0)}, "objective, bounds or data of bowl changed"),
    ],
)
def test_other_settings_are_refused_or_set_aside(tmp_path, change, message):
    settings = {"algorithms": {"mine": Wander()}, "problems": bowl(), **SMALL, "path": tmp_path}
    Study(**settings).run()
    saved, table = stamps(tmp_path), (tmp_path / "runs.csv").read_text()
    with pytest.raises(ValueError, match=message):
        Study(**settings | change).run()
    assert (stamps(tmp_path), (tmp_path / "runs.csv").read_text()) == (saved, table)

    with pytest.warns(UserWarning, match=message):
        Study(**settings | change).run(on_change="rerun")
    assert {path.name for path in tmp_path.glob("set-aside/*/*")} == {*saved, "runs.csv"}
    fresh = Study(**settings | change | {"path": None}).run()
    pd.testing.assert_frame_equal(Results.load(tmp_path).runs, fresh.runs)


def test_an_edited_closure_is_refused_kept_on_request_and_never_runs_as_stale_code(tmp_path):
    floor = 0
    problem = Problem(lambda x: (x**2).sum() + floor, [(-1, 1)] * 2, "p")
    study = Study(Wander, problem, runs=1, budget=60, path=tmp_path)
    study.run()
    floor = 100
    with pytest.raises(ValueError, match="data of p changed"):
        study.run()
    assert study.run(on_change="keep").runs["best"].item() < 1
    with pytest.warns(UserWarning, match="moved"):
        assert study.run(on_change="rerun").runs["best"].item() >= 100


def test_an_objective_that_counts_its_calls_has_not_changed(tmp_path):
    problem = on_host()
    for _ in range(2):
        Study(Wander, problem, **SMALL, path=tmp_path).run()
        assert problem.objective.calls == 4 * 60


def test_failing_cells_leave_the_rest_and_are_tried_again(tmp_path):
    class Broken(Wander):
        def step(self, key, state, evaluate):
            return state.nothing

    with pytest.warns(UserWarning, match="3 cells failed"):
        results = Study(
            [Broken, Wander], [on_host(fail=True), bowl()], **SMALL, path=tmp_path
        ).run()
    assert len(results.runs) == 4
    reasons = Results.load(tmp_path).missing["reason"].str.partition(":")[0].tolist()
    assert reasons == ["AttributeError", "AttributeError", "ZeroDivisionError"]
    assert "no licence" in repr(results)
    mended = Study(
        {"broken": Wander, "wander": Wander}, [on_host(), bowl()], **SMALL, path=tmp_path
    )
    assert len(mended.run().runs) == 16


def test_a_failure_is_shown_with_its_line_before_the_other_runs_are_made(capsys):
    class Broken(Wander):
        def step(self, key, state, evaluate):
            return state.nothing

    def interrupt(x):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        Study([Wander, Broken], PythonProblem(interrupt, [(-1, 1)] * 2), **SMALL).run(progress=True)
    line = Broken.step.__code__.co_firstlineno + 1
    assert f"no attribute 'nothing' (test_study.py, line {line})" in capsys.readouterr().err


def test_a_study_in_which_nothing_works_raises():
    with pytest.raises(ValueError, match=r"Every cell failed. wander on host .* no licence"):
        Study(Wander, on_host(fail=True), **SMALL).run()


def test_a_problem_adds_its_measures_as_columns():
    problem = bowl()
    problem.measure = lambda x: {"norm": np.abs(x).sum(axis=1)}
    results = Study(Wander, problem, **SMALL).run()
    expected = results.solutions("wander", "bowl").abs().sum(axis=1)
    assert results.runs["norm"].tolist() == expected.tolist()


def test_names_do_not_become_paths(tmp_path):
    folder = tmp_path / "deep/study"
    names = [*HOSTILE, "A", "a"]
    Study(dict.fromkeys(names, Wander), [bowl("../../p")], **SMALL, path=folder).run()
    assert {p.parent for p in tmp_path.rglob("*") if p.is_file()} == {folder, folder / "blocks"}
    assert len({name.lower() for name in stamps(folder)}) == len(stamps(folder))
    assert Results.load(folder).algorithms == names


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"problems": [bowl(), bowl()]}, "Two problems"),
        ({"problems": [np.sum]}, "takes problems such as"),
        ({"problems": []}, "at least one problem"),
        ({"runs": 0}, "runs must be between"),
        ({"budget": 0.5}, "budget must be a whole number"),
        ({"runs": 10**6, "problems": [bowl(str(i)) for i in range(11)]}, "the limit is"),
    ],
)
def test_bad_declarations_are_named(change, message):
    with pytest.raises(ValueError, match=message):
        Study(**{"algorithms": Wander, "problems": bowl()} | change)


@pytest.mark.parametrize("vectorized", [False, True])
def test_a_plain_function_is_called_with_numpy_and_its_edits_are_noticed(tmp_path, vectorized):
    def cone(x):
        return np.ndarray.sum(abs(x), axis=int(vectorized)) + floor

    floor = 3
    problem = PythonProblem(cone, [(-1, 1)] * 2, optimum=3, vectorized=vectorized)
    results = Study(Wander, problem, **SMALL, path=tmp_path).run()
    assert results.runs["best"].tolist() == problem(results.solutions("wander", "cone")).tolist()
    floor = 4
    with pytest.raises(ValueError, match="data of cone changed"):
        Study(Wander, problem, **SMALL, path=tmp_path).run()
