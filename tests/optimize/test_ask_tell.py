import numpy as np
import pytest

import jaxmh
from jaxmh.engine import replay

BOX = [(-5, 5)] * 2


def test_ask_and_tell_make_the_search_that_minimize_makes():
    search = jaxmh.AskTell(BOX, algorithm="de", budget=200, seed=3, maximize=True)
    while not search.done:
        assert (search.ask() == search.ask()).all()
        search.tell(-np.abs(search.ask()).sum(axis=1))
    whole = jaxmh.maximize(lambda x: -np.abs(x).sum(), BOX, algorithm="de", budget=200, seed=3)
    assert (search.result.history == whole.history).all()
    with pytest.raises(ValueError, match="search is done"):
        search.ask()


def test_a_wrong_tell_is_refused_and_loses_nothing():
    search = jaxmh.AskTell(BOX, algorithm="de", budget=200)
    with pytest.raises(ValueError, match="before each tell"):
        search.tell([1.0])
    points = search.ask()
    with pytest.raises(ValueError, match="needs 30 values"):
        search.tell([1.0])
    search.tell([np.nan, *range(29)])
    assert (search.result.x == points[1]).all()
    assert not search.result.success


def test_told_constraints_rank_as_in_minimize():
    search = jaxmh.AskTell(BOX, algorithm="de", budget=200)
    while not search.done:
        x = search.ask()
        search.tell(x[:, 1] ** 2, constraints=x[:, 0] - 7)
    whole = jaxmh.minimize(
        lambda x: x[1] ** 2, BOX, constraints=lambda x: x[0] - 7, algorithm="de", budget=200
    )
    assert (search.result.x == whole.x).all()
    assert (search.result.fun, search.result.violation) == (whole.fun, 2)


def test_a_log_of_another_search_is_refused():
    log, search = (jaxmh.AskTell(BOX, algorithm="de", budget=200, seed=seed) for seed in (0, 1))
    values = np.ones(len(search.ask()))
    with pytest.raises(ValueError, match="not the points that were asked"):
        search.tell(values, points=log.ask())
    search.tell(values, points=search.ask().round(8))
    assert search.result.nfev == 30


def test_an_interrupted_tell_can_be_repeated(monkeypatch):
    def interrupted(*arguments):
        raise KeyboardInterrupt

    search, unbroken = (jaxmh.AskTell(BOX, algorithm="de", budget=200) for _ in range(2))
    values = np.abs(search.ask()).sum(axis=1)
    with monkeypatch.context() as patch:
        patch.setattr(replay._ADVANCE["hasty"], "program", interrupted)
        with pytest.raises(KeyboardInterrupt):
            search.tell(values)
    assert not search.done
    for each in (search, unbroken):
        each.ask()
        each.tell(values)
    assert (search.ask() == unbroken.ask()).all()
