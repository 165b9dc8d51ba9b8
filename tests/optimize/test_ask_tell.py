import numpy as np
import pytest

import jaxmh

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
