import pandas as pd
import pytest

from jaxmh.engine import Problem
from jaxmh.studies import Results, Study, add_csv
from tests.studies.synthetic import HOSTILE, cec, of_errors, problem, random_study
from tests.studies.tiny import Wander, bowl, stamps


@pytest.fixture
def add(tmp_path):
    of_errors({"ours": [[1, 2], [3, 4]]}, tmp_path / "study")

    def add(text):
        (tmp_path / "theirs.csv").write_text(text, "utf-8")
        return add_csv(tmp_path / "study", tmp_path / "theirs.csv")

    return add


@pytest.mark.parametrize(
    "text",
    [
        "algorithm,problem,best\njSO,cec2017-f3,300.5\njSO,cec2017-f3,inf\n",
        "Results\n\nAlgorithm;Function;Run;Error\njSO;F3;2;inf\n\njSO;F3;1;0,5\n",
        "function,algorithm,Dimension,error,note\n3,jSO,10,0.5,\n3,jSO,10,Inf,crashed\n",
    ],
)
def test_tables_as_people_write_them_give_the_same_runs(add, text):
    add(text)
    runs = add(text).select("jSO").runs  # a second time changes nothing
    inf = float("inf")
    expected = [["jSO", "cec2017-f3", 10, 0, 300.5, 0.5], ["jSO", "cec2017-f3", 10, 1, inf, inf]]
    assert runs.iloc[:, :6].to_numpy().tolist() == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("algorithm,problem,mean\nx,3,1\n", "a row per run is needed"),
        ("algorithm,problem,error\nx,3,1\nx,4,oops\n", "row 2 has 'oops' for error"),
        ("algorithm,problem,error\nx,3,1\nx,4,\n", "row 2 has no result"),
        ("algorithm,problem,error\nx,3,1\n,4,1\n", "row 2 has nothing for algorithm"),
        ("algorithm,problem,error\nx,3,1\nours,4,1\n", "already has other results called 'ours'"),
        ("algorithm,problem,error,dim\nx,3,1,1e30\n", "for dim"),
        ("algorithm,problem,error,dim\nx,3,1,30\n", "are not the study's"),
        ("algorithm,problem,error,run\nx,3,1,1\nx,3,2,1\n", "run number twice"),
        ("algorithm,problem,error,evaluations\nx,3,1,2000\n", "budget is 1,000"),
        ("algorithm,problem,error\njSO,3,1\nJSO.,3,2\n", "look like one algorithm"),
        ("algorithm,problem,error\nLi's,3,1\nLi\u2019s,3,2\n", "look like one algorithm"),
        ("algorithm,problem,best\nx,3,0.5\n", "do not fit its optimum, 300"),
        ("algorithm,problem,best,error\nx,3,401,1\n", "numbered in another way"),
    ],
)
def test_a_bad_table_is_named_and_adds_nothing(add, tmp_path, text, message):
    saved = stamps(tmp_path / "study")
    with pytest.raises(ValueError, match=message):
        add(text)
    assert stamps(tmp_path / "study") == saved


def test_other_values_do_not_replace_earlier_ones(add):
    with pytest.warns(UserWarning, match="left out 9, which the study lacks"):
        add("algorithm,problem,error\nx,3,1\nx,9,1\n")
    with pytest.raises(ValueError, match="already has other results"):
        add("algorithm,problem,error\nx,3,2\n")


def test_runs_csv_can_be_read_back(tmp_path):
    original = random_study(HOSTILE, [cec(1), cec(1, 30)], 3, tmp_path / "a")
    copy = add_csv(tmp_path / "b", tmp_path / "a/runs.csv")
    pd.testing.assert_frame_equal(copy.runs, original.runs, check_dtype=False)


def test_added_results_join_a_study_that_runs_later(tmp_path):
    (tmp_path / "x.csv").write_text(
        "algorithm,problem,dim,best\nwander,bowl,2,8\nwander,bowl,2,9\n"
    )
    add_csv(tmp_path, tmp_path / "x.csv")
    with pytest.raises(ValueError, match=r"wander were added from x\.csv"):
        Study(Wander, bowl(), runs=4, budget=60, path=tmp_path).run()
    results = Study({"mine": Wander}, bowl(), runs=4, budget=60, path=tmp_path).run()
    assert results.means().loc["bowl", "wander"] == 1.5
    assert len(Results.load(tmp_path).runs) == 6


def test_the_same_file_can_be_added_again_once_its_problem_has_been_run(tmp_path):
    own, theirs = bowl(), tmp_path / "theirs.csv"
    theirs.write_text(f"algorithm,problem,dim,best\njSO,bowl,{own.dim},9\n")
    add_csv(tmp_path / "study", theirs)
    Study([Wander], own, runs=2, budget=20, path=tmp_path / "study").run()
    add_csv(tmp_path / "study", theirs)
    assert len(Results.load(tmp_path / "study").runs) == 3


def test_errors_are_refused_beside_values_that_have_no_optimum(tmp_path):
    of_errors({"ours": [[1, 2]]}, tmp_path / "study", problems=[problem("f", optimum=None)])
    (tmp_path / "theirs.csv").write_text("algorithm,problem,error\njSO,f,5\n")
    with pytest.raises(ValueError, match="no known optimum"):
        add_csv(tmp_path / "study", tmp_path / "theirs.csv")


def test_errors_added_first_do_not_hide_runs_that_have_no_optimum(tmp_path):
    (tmp_path / "theirs.csv").write_text("algorithm,problem,dim,error\njSO,f,2,5\n")
    assert add_csv(tmp_path, tmp_path / "theirs.csv").means().loc["f", "jSO"] == 5
    own = Problem.of(bowl().objective, bowl().space, "f")
    with pytest.warns(UserWarning, match="jSO on f .* no optimum is known"):
        results = Study(Wander, own, runs=4, budget=60, path=tmp_path).run()
    assert results.means().to_dict() == {
        "wander": {"f": pytest.approx(results.runs["best"].mean())}
    }
    assert "wander" in (results.report(formats=["markdown"]) / "tables.md").read_text()
