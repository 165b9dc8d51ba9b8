import itertools

import jax
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import jaxmh
from jaxmh.engine import checkpoints

BOX = np.array([(-4.0, 6.0), (10.0, 13.0)])


def rugged(x):
    """In steps, so that ties occur, and without a value on one side."""
    return np.where(x[:, 0] > 4, np.nan, (np.sin(3 * x) + 0.1 * x).sum(1) // 1e-7)


def bowl(x):
    return ((x - [1, 11]) ** 2).sum(1)


def batches_of(fun, box, budget, **keywords):
    batches = []

    def recorded(x):
        batches.append(x)
        return fun(x)

    jaxmh.minimize(recorded, box, budget=budget, vectorized=True, **keywords)
    return batches


def plain_batches(sample, box, allowance):
    lower, span, dim = box[:, 0], np.ptp(box, axis=1), len(box)

    def cell(centre, cuts):
        value = rugged(lower + span * centre[None])[0]
        return {"centre": centre, "cuts": cuts, "value": 1e300 if np.isnan(value) else value}

    cells = [cell((sample[np.nanargmin(rugged(sample))] - lower) / span, 0)]
    for step in itertools.count():
        chosen = []
        for cuts in range(14 * dim):
            peers = [c for c in cells if c["cuts"] == cuts]
            best = min(peers, key=lambda c: c["value"], default=None)
            if best and all(best["value"] < larger["value"] for larger in chosen):
                chosen.append(best)
        if step % 4 and len(sample) + len(cells) - 1 <= 0.7 * allowance:
            chosen = [c for c in chosen if c["cuts"] < 6 * dim]
        new = []
        for sign in (1, -1):
            for old in chosen:
                turn, variable = divmod(old["cuts"], dim)
                centre = old["centre"] + sign * np.eye(dim)[variable] / 3 ** (turn + 1)
                new.append(cell(centre % 1, old["cuts"] + 1))
        for old in chosen:
            old["cuts"] += 1
        cells += new
        if new:
            yield lower + span * np.array([c["centre"] for c in new])


@pytest.mark.parametrize(("dim", "allowance"), [(1, 1000), (2, 1358)])
def test_the_cells_are_cut_as_in_plain_python(dim, allowance):
    sample, *batches = batches_of(rugged, BOX[:dim], 2000)
    expected, spent = plain_batches(sample, BOX[:dim], allowance), len(sample)
    while spent < allowance:
        batch = batches.pop(0)
        np.testing.assert_allclose(batch, next(expected), atol=1e-12)
        spent += len(batch)
    assert len(batches[0]) == 1  # BFGS begins


def test_a_narrow_valley_is_found_beside_a_wide_one():
    def fun(x):
        wide, narrow = (((x - centre) ** 2).sum(1) for centre in ([-1, 11], [3, 12.2]))
        return np.minimum(1 + wide, 50 * narrow)

    result = jaxmh.minimize(fun, BOX, budget=2000, runs=10, vectorized=True)
    assert result.runs.fun.max() < 1e-8


def test_the_device_cuts_the_same_cells():
    def fun(x):
        return abs(x[0] - 1) + abs(x[0] * x[1] - 11)

    host, device = (jaxmh.minimize(f, BOX, budget=600).runs.history[0] for f in (fun, jax.jit(fun)))
    cutting = checkpoints(600, 2) < 378
    assert len(set(host[cutting])) > 5
    np.testing.assert_allclose(host[cutting], device[cutting], rtol=1e-9)


@settings(max_examples=20)
@given(
    st.integers(1, 3500),
    st.floats(-1e6, 1e6),
    st.sampled_from([0, 1e-9, 1, 1e9]),
    st.sampled_from([rugged, lambda x: np.zeros(len(x)), lambda x: np.full(len(x), -np.inf)]),
)
def test_any_budget_is_spent_inside_any_box(budget, lower, span, fun):
    box = np.array([(lower, lower + span), (0, 1)])
    points = np.vstack(batches_of(fun, box, budget))
    assert len(points) == budget
    assert ((box[:, 0] <= points) & (points <= box[:, 1])).all()


def test_the_cuts_reach_a_tight_target_early():
    assert len(np.vstack(batches_of(bowl, BOX, 20_000, target=1e-10))) < 1300


def test_a_fixed_variable_is_not_cut():
    points = np.vstack(batches_of(rugged, [(3, 3), (10, 13)], 2000))[:1358]
    assert len(np.unique(points, axis=0)) == len(points)


def test_every_starting_point_is_evaluated():
    x0 = np.linspace(*BOX.T, 70)
    np.testing.assert_array_equal(batches_of(bowl, BOX, 100, x0=x0)[0], x0)


def test_whole_numbers_are_searched_by_a_population():
    assert len(batches_of(rugged, BOX, 2000, integrality=[True, False])[2]) >= 20
