import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import Bounds, LinearConstraint, NonlinearConstraint

import jaxmh
from jaxmh.optimize.constraints import fitness

BOX = [(-5, 5)] * 2


def de(fun=lambda x: x @ x, **keywords):
    return jaxmh.minimize(fun, BOX, algorithm=jaxmh.algorithms.DE(crossover_rate=0.9), **keywords)


@pytest.mark.parametrize(
    "constraint",
    [
        lambda x: x[0] - 1,
        {"type": "ineq", "fun": lambda x, edge: x[0] - edge, "args": (1,)},
        NonlinearConstraint(lambda x: [x[0] ** 3, x[1]], [1, -9], np.inf),
        LinearConstraint([[-1, 0]], ub=-1),
        Bounds([1, -np.inf], np.inf),
    ],
)
def test_each_of_scipys_forms_is_understood(constraint):
    result = de(constraints=constraint, budget=1800)
    assert result.success
    assert result.x[0] >= 1
    assert result.fun == result.x @ result.x == pytest.approx(1, abs=1e-3)


def test_without_a_feasible_point_the_least_violating_one_is_given():
    result = de(constraints=lambda x: x[0] - 7, budget=900)
    assert (result.success, result.x[0], result.violation) == (False, 5, 2)
    assert result.fun == result.x @ result.x
    assert "No feasible point" in result.message


def test_keep_feasible_protects_the_objective():
    inside = NonlinearConstraint(lambda x: x[0], 1, np.inf, keep_feasible=True)
    assert de(lambda x: math.sqrt(x[0] - 1), constraints=inside, budget=300).success


def test_a_constraint_that_returns_true_or_false_is_refused():
    with pytest.raises(ValueError, match="at least 0 where it holds"):
        de(constraints=lambda x: x[0] > 1)


VALUES, VIOLATIONS = st.floats(-1e100, 1e100), st.floats(1e-25, 1e80)


@given(VALUES, VALUES, VIOLATIONS)
def test_feasibility_ranks_first_and_fitness_can_be_subtracted(a, b, violation):
    assert fitness(a, 0) == a < fitness(b, violation) < fitness(a, 2 * violation)
    assert math.isfinite(fitness(b, violation) - fitness(a, 0))


def test_a_curved_equality_is_followed_and_the_answer_was_evaluated():
    seen = []
    circle = NonlinearConstraint(lambda x: [x @ x, x[0]], [2, -np.inf], [2, 0])
    result = de(lambda x: seen.append(tuple(x)) or sum(x), constraints=circle, budget=900)
    assert result.x == pytest.approx([-1, -1], abs=1e-2)
    assert result.fun == sum(result.x) == pytest.approx(-2, abs=1e-3)
    assert tuple(result.x) in seen
    assert np.abs(seen).max() <= 5


def test_an_equality_leaves_integers_whole():
    line = {"type": "eq", "fun": lambda x: x[0] + x[1] - 2.6}
    result = de(constraints=line, integrality=[True, False], budget=300)
    assert result.x == pytest.approx([1, 1.6])


def pressure_vessel():
    def cost(x):
        shell, head, radius, length = x[0] / 16, x[1] / 16, x[2], x[3]
        walls = 0.6224 * shell * radius * length + 1.7781 * head * radius**2
        return walls + 3.1661 * shell**2 * length + 19.84 * shell**2 * radius

    def limits(x):
        volume = math.pi * x[2] ** 2 * (x[3] + 4 / 3 * x[2])
        return x[0] / 16 - 0.0193 * x[2], x[1] / 16 - 0.00954 * x[2], volume - 1_296_000

    return cost, [(1, 99)] * 2 + [(10, 200)] * 2, limits, [1, 1, 0, 0], 6059.714335


def welded_beam():
    def cost(x):
        return 1.10471 * x[0] ** 2 * x[1] + 0.04811 * x[2] * x[3] * (14 + x[1])

    def limits(x):
        weld, length, height, width = x
        square = length**2 / 4 + (weld + height) ** 2 / 4
        inertia = 2 * math.sqrt(2) * weld * length * (square - length**2 / 6)
        direct = 6000 / (math.sqrt(2) * weld * length)
        twist = 6000 * (14 + length / 2) * math.sqrt(square) / inertia
        shear = math.sqrt(direct**2 + direct * twist * length / math.sqrt(square) + twist**2)
        buckling = 4.013 * 30e6 * height * width**3 / 6 / 196 * (1 - height / 28 * math.sqrt(0.625))
        stress, deflection = 504_000 / (width * height**2), 2.1952 / (height**3 * width)
        return (
            13_600 - shear,
            30_000 - stress,
            width - weld,
            weld - 0.125,
            0.25 - deflection,
            buckling - 6000,
        )

    return cost, [(0.1, 2), (0.1, 10), (0.1, 10), (0.1, 2)], limits, None, 1.724852


def spring():
    def limits(x):
        wire, coil, turns = x
        shear = (4 * coil**2 - wire * coil) / (12_566 * (coil * wire**3 - wire**4))
        return (
            coil**3 * turns / (71_785 * wire**4) - 1,
            1 - shear - 1 / (5108 * wire**2),
            140.45 * wire / (coil**2 * turns) - 1,
            1 - (wire + coil) / 1.5,
        )

    bounds = [(0.05, 2), (0.25, 1.3), (2, 15)]
    return lambda x: (x[2] + 2) * x[1] * x[0] ** 2, bounds, limits, None, 0.012665233


@pytest.mark.parametrize("design", [pressure_vessel, welded_beam, spring])
def test_the_default_reaches_the_best_known_design(design):
    cost, bounds, limits, integrality, best_known = design()
    result = jaxmh.minimize(cost, bounds, constraints=limits, integrality=integrality)
    assert min(limits(result.x)) >= 0
    assert result.fun == pytest.approx(best_known, rel=1e-3)


@pytest.mark.parametrize("design", [pressure_vessel, welded_beam, spring])
def test_a_few_hundred_simulations_come_close_and_each_counts_once(design):
    cost, bounds, limits, integrality, best_known = design()
    seen = []

    def simulate(x):
        seen.append(x)
        return cost(x), limits(x)

    result = jaxmh.minimize(
        simulate, bounds, constraints="returned", integrality=integrality, budget=300, seed=1
    )
    assert len(seen) == result.nfev == 300
    assert ((np.array(bounds)[:, 0] <= seen) & (seen <= np.array(bounds)[:, 1])).all()
    assert not (np.array(seen) % 1)[:, np.flatnonzero(integrality or 0)].any()
    assert min(limits(result.x)) >= 0
    assert result.fun == cost(result.x) == result.history[0, -1]
    assert result.fun == pytest.approx(best_known, rel=0.02)


def test_the_last_phase_follows_a_band_in_each_run():
    seen, band = set(), lambda x: 1e-3 - abs(x @ x - 2)
    result = jaxmh.maximize(
        lambda x: seen.add(tuple(x)) or sum(x), BOX, constraints=band, budget=200, runs=2
    )
    assert all(tuple(x) in seen and band(x) >= 0 for x in result.runs.x)
    assert result.runs.fun == pytest.approx([2, 2], abs=1e-3)


def test_the_default_does_not_trade_on_an_equalitys_tolerance():
    circle = NonlinearConstraint(lambda x: x @ x, 2, 2)
    x = jaxmh.minimize(sum, BOX, constraints=circle, budget=200).x
    assert x @ x == pytest.approx(2, abs=1e-9)


@pytest.mark.parametrize("how", ["callback", "error", "target"])
def test_the_last_phase_can_be_stopped_and_loses_nothing(how):
    values = []

    def fun(x):
        if how == "error" and len(values) == 90:
            raise ZeroDivisionError
        values.append(x @ x if x[0] >= 1 else np.inf)
        return x @ x

    stops = {"callback": {"callback": lambda r: r.nfev >= 90}, "target": {"target": 1 + 1e-7}}
    try:
        result = jaxmh.minimize(
            fun, BOX, constraints=lambda x: x[0] - 1, budget=200, **stops.get(how, {})
        )
    except ZeroDivisionError as error:
        result = error.result
    assert 80 < result.nfev == len(values) < 120  # the last phase begins after 80
    assert result.fun == min(values)


def test_a_failed_simulation_may_return_one_nan():
    def simulate(x):
        return np.nan if x[1] > 0.5 else (x @ x, [x[0] - 1, 4 - x[1]])

    assert jaxmh.minimize(simulate, BOX, constraints="returned", budget=200).fun < 1.001
    both = NonlinearConstraint(lambda x: np.nan if x[1] > 0.5 else x, [1, -9], [9, 9])
    assert de(constraints=both, budget=300).success


def test_returned_constraints_work_in_worker_processes():
    def simulate(x):
        return x @ x, x[0] - 1

    alone, shared = (
        jaxmh.minimize(simulate, BOX, constraints="returned", budget=60, workers=n) for n in (1, 2)
    )
    assert (alone.x == shared.x).all()


def test_returned_constraints_need_a_pair():
    with pytest.raises(ValueError, match="must return a pair"):
        de(constraints="returned")
