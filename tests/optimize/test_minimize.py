import math

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy.optimize import Bounds

import jaxmh
from jaxmh.optimize import workers
from jaxmh.optimize.jitted import device_problem

BOX = [(-5, 5)] * 2


def bowl(x, centre=1.0):
    return ((x - centre) ** 2).sum()


def de(fun, bounds=BOX, **keywords):
    return jaxmh.minimize(fun, bounds, **{"algorithm": "de", "budget": 1500, **keywords})


class Recorder:
    def __init__(self, fun=bowl):
        self.fun, self.points = fun, []

    def __call__(self, x):
        assert type(x) is np.ndarray
        self.points.append(x.copy())
        return self.fun(x)


def test_every_kind_of_objective_makes_the_same_search():
    plain = de(bowl, args=(2.0,))
    others = [
        de(bowl, Bounds([-5, -5], 5), args=2.0),
        de(lambda x: ((x - 2) ** 2).sum(axis=1), vectorized=True),
        de(bowl, args=(2.0,), workers=lambda f, points: [f(x) for x in points]),
        de(lambda x: ((x - 2) ** 2).sum(), workers=2),
        de(jax.jit(bowl), args=(2.0,)),
        de(jaxmh.Problem(lambda x: bowl(x, 2), BOX), None),
    ]
    assert plain.success
    assert plain.x == pytest.approx([2, 2], abs=1e-3)
    for other in others:
        np.testing.assert_allclose(other.history, plain.history, rtol=1e-6)


def test_an_objective_that_overwrites_its_argument_does_not_change_the_answer():
    def careless(x):
        value = bowl(x)
        x[:] = 0
        return value

    assert (de(careless).x == de(bowl).x).all()


@pytest.mark.parametrize("wrap", [lambda f: f, jax.jit], ids=["python", "jit"])
def test_maximize_reports_true_values_and_never_takes_nan(wrap):
    def hill(x):
        return 3 - bowl(x) + 0 * (x[0] + 2) ** 0.5  # NaN left of -2

    with np.errstate(invalid="ignore"):
        result = jaxmh.maximize(wrap(hill), BOX, algorithm="de", budget=1500)
    assert result.fun == pytest.approx(3)
    assert (np.diff(result.history[0][np.isfinite(result.history[0])]) >= 0).all()


def test_a_run_without_a_finite_value_fails():
    result = de(lambda x: math.nan, budget=60)
    assert not result.success
    assert "No finite value" in result.message


def test_integers_reach_the_objective_and_the_answer_whole():
    fun = Recorder(lambda x: bowl(x, 1.4))
    result = de(fun, [(-2.5, 3.9), (-5, 5)], integrality=[True, False])
    assert set(np.array(fun.points)[:, 0]) == {-2, -1, 0, 1, 2, 3}
    assert result.x == pytest.approx([1, 1.4], abs=1e-3)


def test_x0_is_evaluated_first_and_a_target_ends_the_run():
    fun = Recorder()
    result = de(fun, x0=[1, 1.5], target=0.25)
    assert (len(fun.points), result.nfev, result.x.tolist()) == (1, 1, [1, 1.5])
    assert result.message == "The target was reached."


@pytest.mark.parametrize("fun", [bowl, jax.jit(bowl)], ids=["python", "jit"])
def test_a_callback_sees_each_step_and_can_stop(fun):
    seen = []
    result = de(fun, callback=lambda so_far: seen.append(so_far.nfev) or so_far.nfev >= 120)
    assert seen[-3:] == [60, 90, 120]
    assert (result.nfev, result.success) == (120, False)


def test_the_progress_bar_reaches_the_budget(capsys):
    de(bowl, budget=300, progress=True)
    assert "300/300" in capsys.readouterr().err


@pytest.mark.parametrize("failure", [KeyboardInterrupt, ZeroDivisionError])
@pytest.mark.parametrize("calls", [3, 47])
def test_a_failure_leaves_the_best_point_within_reach(failure, calls):
    def fragile(x):
        if len(fun.points) > calls:
            raise failure
        return bowl(x)

    fun = Recorder(fragile)
    with pytest.raises(failure) as caught:
        de(fun)
    result = caught.value.result
    assert (result.nfev, result.fun) == (calls, min(map(bowl, fun.points[:calls])))
    assert not result.success


def test_a_failure_in_a_worker_keeps_the_other_values():
    with pytest.raises(ZeroDivisionError) as caught:
        de(lambda x: 1 / 0 if x[0] > 4 else ((x - 1) ** 2).sum(), workers=2)
    assert caught.value.result.fun == bowl(caught.value.result.x)


def test_ctrl_c_keeps_what_workers_finished_out_of_order():
    def pool(jobs):
        outcomes = [function(*arguments) for function, arguments, _ in jobs]
        yield from (outcomes[2], outcomes[1])
        raise KeyboardInterrupt

    given = []
    with pytest.raises(KeyboardInterrupt):
        given.extend(workers._in_processes(pool, str, "abcd"))
    assert given == [workers.FAILED, "b", "c"]


@pytest.mark.parametrize("number", [1, 6])  # F6 takes logarithms
def test_polish_works_on_the_built_in_problems(number):
    problem = jaxmh.cec2017(number, dim=2)
    result = jaxmh.minimize(problem, algorithm="random", budget=300, polish=True)
    assert result.fun == pytest.approx(problem(result.x), rel=1e-12)
    assert result.fun < result.history[0, -2]


def test_polish_is_not_misled_by_a_branch_that_is_not_taken():
    fun = jax.jit(lambda x: jnp.where(x < 9, (x - 1) ** 2, jnp.sqrt(x - 9)).sum())
    assert de(fun, budget=300, polish=True).fun < 1e-20


def test_fixed_args_of_a_jitted_function_share_a_program_only_if_equal():
    def kind(*args):
        return jax.tree.structure(device_problem(fun, [(0, 1)], args, False).objective)

    fun = jax.jit(lambda x, power: x**power)
    assert kind(2) == kind(2) != kind(3)
    assert kind(1) != kind(True)
    assert kind([2]) != kind([2])


def test_polish_refines_inside_the_bounds_and_the_budget():
    @jax.jit
    def valley(x):
        return 100 * (x[1] - x[0] ** 2) ** 2 + (1 - x[0]) ** 2

    bounds = [(-2, 0.5), (-2, 2)]
    rough, fine = (de(valley, bounds, budget=600, polish=polish) for polish in (False, True))
    assert rough.fun > 0.25 + 1e-4
    assert fine.x == pytest.approx([0.5, 0.25], abs=1e-7)
    assert fine.x[0] <= 0.5
    assert fine.nfev <= 600


@pytest.mark.parametrize(
    ("bounds", "budget", "answer"),
    [([(-5, 5)], 400, [1]), ([(2, 2), (-5, 5)], 400, [2, 1]), ([(3, 3), (4, 4)], 3, [3, 4])],
)
def test_the_default_copes_with_one_variable_equal_bounds_and_tiny_budgets(bounds, budget, answer):
    fun = Recorder()
    result = jaxmh.minimize(fun, bounds, budget=budget)
    assert len(fun.points) == result.nfev == budget
    assert result.x == pytest.approx(answer, abs=1e-4)


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"bounds": [(0, 1), (2, 1)]}, "variable 1 are reversed"),
        ({"bounds": [(0, np.inf)]}, "must be finite"),
        ({"bounds": (0, 1)}, "pair of numbers per variable"),
        ({"bounds": None}, "bounds are needed"),
        ({"algorithm": "lshaed"}, "Did you mean 'l-shade'"),
        ({"budget": 0}, "budget must be between"),
        ({"budget": 1e13}, "budget must be between"),
        ({"runs": 1.5}, "runs must be a whole number"),
        ({"x0": [9, 0]}, "x0 is outside the bounds"),
        ({"bounds": [(0.2, 0.8)], "integrality": True}, "No integer lies"),
        ({"polish": True}, "polish needs"),
        ({"fun": lambda x: x}, "must return one number"),
        ({"fun": lambda x: None}, "must be real numbers"),
        ({"fun": lambda x: x.sum(axis=0), "vectorized": True}, "one point per row"),
        ({"fun": jax.jit(lambda x: jnp.abs(x))}, "must return one real number"),
    ],
)
def test_bad_input_is_named(keywords, message):
    with pytest.raises(ValueError, match=message):
        de(**{"fun": bowl, **keywords})
