import numpy as np
import pytest

import jaxmh
from jaxmh.engine import box
from jaxmh.problems import classical_names

DIM = 5
PLACE = np.arange(1, DIM + 1)


def wall(x, edge):
    return (100 * np.maximum(np.abs(x) - edge, 0) ** 4).sum()


def penalized_1(x):
    y = 1 + (x + 1) / 4
    chain = ((y[:-1] - 1) ** 2 * (1 + 10 * np.sin(np.pi * y[1:]) ** 2)).sum()
    return np.pi / DIM * (10 * np.sin(np.pi * y[0]) ** 2 + chain + (y[-1] - 1) ** 2) + wall(x, 10)


def penalized_2(x):
    chain = ((x[:-1] - 1) ** 2 * (1 + np.sin(3 * np.pi * x[1:]) ** 2)).sum()
    last = (x[-1] - 1) ** 2 * (1 + np.sin(2 * np.pi * x[-1]) ** 2)
    return 0.1 * (np.sin(3 * np.pi * x[0]) ** 2 + chain + last) + wall(x, 5)


def ackley(x):
    bowl, ripple = np.sqrt((x**2).mean()), np.cos(2 * np.pi * x).mean()
    return 20 + np.e - 20 * np.exp(-0.2 * bowl) - np.exp(ripple)


FORMULAS = {
    "sphere": lambda x: x @ x,
    "schwefel-2.22": lambda x: np.abs(x).sum() + np.abs(x).prod(),
    "schwefel-1.2": lambda x: (x.cumsum() ** 2).sum(),
    "schwefel-2.21": lambda x: np.abs(x).max(),
    "rosenbrock": lambda x: (100 * (x[1:] - x[:-1] ** 2) ** 2 + (x[:-1] - 1) ** 2).sum(),
    "step": lambda x: (np.floor(x + 0.5) ** 2).sum(),
    "quartic": lambda x: PLACE @ x**4,
    "schwefel-2.26": lambda x: -x @ np.sin(np.sqrt(np.abs(x))),
    "rastrigin": lambda x: (x**2 - 10 * np.cos(2 * np.pi * x) + 10).sum(),
    "ackley": ackley,
    "griewank": lambda x: x @ x / 4000 - np.cos(x / np.sqrt(PLACE)).prod() + 1,
    "penalized-1": penalized_1,
    "penalized-2": penalized_2,
}
MINIMISERS = {"rosenbrock": 1, "schwefel-2.26": 420.968746, "penalized-1": -1, "penalized-2": 1}


def points(problem):
    return np.random.default_rng(1).uniform(*problem.bounds.T, (256, DIM))


@pytest.mark.parametrize("name", classical_names())
def test_values_follow_the_papers_formula(name):
    problem = jaxmh.classical(name, dim=DIM)
    x = points(problem)
    expected = np.array([FORMULAS[name](row) for row in x])
    if name == "quartic":
        noise = problem(x) - expected
        assert 0 <= noise.min() < 0.1 < 0.9 < noise.max() < 1
    else:
        np.testing.assert_allclose(problem(x), expected, rtol=1e-11, atol=1e-9)


@pytest.mark.parametrize("shifted", [True, "diagonal"])
@pytest.mark.parametrize("name", classical_names())
def test_a_shifted_copy_has_its_minimum_inside_the_box(name, shifted):
    problem = jaxmh.classical(name, dim=DIM, shifted=shifted)
    minimiser = MINIMISERS.get(name, 0) + problem.objective.shift
    assert (np.abs(minimiser) < problem.bounds[:, 1]).all()
    assert (problem.objective.shift != 0).all()
    # Along each axis through the minimiser, from bound to bound.
    lines = np.tile(minimiser, (256, 1))
    lines[np.arange(1, 256), np.arange(255) % DIM] = np.linspace(*problem.bounds[0], 51).repeat(DIM)
    values = problem(lines)
    assert values[0] == pytest.approx(problem.optimum, abs=1 if name == "quartic" else 1e-6)
    assert values[1:].min() >= problem.optimum


def test_shifted_schwefel_does_not_need_its_floor():
    problem = jaxmh.classical("schwefel-2.26", dim=DIM, shifted=True)
    corners = np.where(points(problem) > 0, 500.0, -500.0)
    assert problem(corners).min() > problem.optimum + 1


def test_quartics_noise_comes_from_the_seed():
    problem = jaxmh.Problem.of(
        jaxmh.classical("quartic", dim=2).objective, box([(0, 0)] * 2), "noise"
    )
    noise = [jaxmh.minimize(problem, algorithm="random", budget=1, seed=s).fun for s in (0, 0, 1)]
    assert noise[0] == noise[1] != noise[2]


def test_a_misspelt_name_gets_a_suggestion():
    assert jaxmh.classical("Schwefel 2_22").name == "schwefel-2.22"
    with pytest.raises(ValueError, match="Did you mean 'rastrigin'"):
        jaxmh.classical("rastrign")
