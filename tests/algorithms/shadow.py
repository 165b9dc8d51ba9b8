"""Compare a whole run of the engine with plain Python that is given the same random numbers.

A reference is a function of a `Shadow`. It must evaluate the same points in the same order.
"""

import contextlib
import functools
from unittest import mock

import jax
import jax.numpy as jnp
import numpy as np

from jaxmh.algorithms import draws
from jaxmh.engine import box
from jaxmh.engine.history import geometric_marks
from jaxmh.engine.rules import Rules

BOUNDS = ((-4.0, 6.0), (-9.0, 3.0), (-1.0, 12.0), (-20.0, 20.0), (-2.0, 5.0))
_SOURCES = ("uniforms", "stored_pair", "normal", "levy", "permutation", "distinct_others")


def terraces(x):
    """A shifted sphere in steps, so that ties occur, and with values of both signs."""
    return (((x - 1.3) ** 2).sum(-1) // 0.25) / 16 - 1


class Shadow:
    """A run kept by hand: the population `x` and `f`, the best point, and the budget."""

    def __init__(self, start, bounds, budget, first_draws, step_draws):
        self.lower, self.upper = np.transpose(bounds)
        self.n, self.dim = start.shape
        self.budget, self.first_draws, self._step_draws = budget, first_draws, step_draws
        self.points, self.branches = [], set()
        self.best, self.best_f = None, np.inf
        self.x, self.f = self.evaluate_all(start)

    @property
    def progress(self):
        return len(self.points) / self.budget

    def steps(self):
        """Yield each step's number, from 1, and what each call to `draws` returned in it."""
        return enumerate(self._step_draws, start=1)

    def cells(self):
        return np.ndindex(self.n, self.dim)

    def branch(self, name, taken=True):
        """Note that a branch was reached, and return `taken`."""
        if taken:
            self.branches.add(name)
        return taken

    def evaluate(self, point):
        point = np.clip(point, self.lower, self.upper)
        if len(self.points) == self.budget:
            return point, np.inf
        self.points.append(point)
        value = terraces(point)
        if value < self.best_f:
            self.best, self.best_f = point, value
        return point, value

    def evaluate_all(self, rows):
        points, values = zip(*map(self.evaluate, rows), strict=True)
        return np.array(points), np.array(values)

    def move_to(self, rows):
        self.x, self.f = self.evaluate_all(rows)

    def offer(self, i, point, *, ties=False):
        """Let a point replace row `i` if it is better, and say whether it did."""
        point, value = self.evaluate(point)
        wins = value < self.f[i] or (self.branch("tie", value == self.f[i]) and ties)
        if wins:
            self.x[i], self.f[i] = point, value
        return wins

    def offer_all(self, rows, *, ties=False):
        return [self.offer(i, point, ties=ties) for i, point in enumerate(rows)]


class Leaders:
    """GWO's leaders: they start at zero, and a displaced one is dropped, not demoted."""

    def __init__(self, run, count, *, ties=False):
        self.x, self.f, self.ties = np.zeros((count, run.dim)), np.full(count, np.inf), ties
        self.update(run.x, run.f)

    def update(self, points, values):
        for point, value in zip(points, values, strict=True):
            for k, held in enumerate(self.f):
                if value < held or (self.ties and value == held):
                    self.x[k], self.f[k] = point, value
                if value <= held:
                    break


class _Logged(Rules):
    def measure(self, state, solution, number, charged):
        place = jnp.where(charged, number - 1, len(state.ledger.tape))
        tape = state.ledger.tape.at[place].set(solution, mode="drop")
        return state._replace(ledger=state.ledger._replace(tape=tape)), terraces(solution), charged


def _with_draws(function):
    """Compile `function`, which then also returns the random numbers that it drew."""

    def traced(*arguments):
        calls = []

        def spy(source, *inputs):
            outer = len(calls)
            drawn = source(*inputs)
            calls[outer:] = [drawn]  # without the calls that `source` itself made
            return drawn

        with contextlib.ExitStack() as stack:
            for name in _SOURCES:
                spied = functools.partial(spy, getattr(draws, name))
                stack.enter_context(mock.patch.object(draws, name, spied))
            return function(*arguments), calls

    return jax.jit(traced, compiler_options={"xla_backend_optimization_level": 0})


def _squeezed(calls):
    return jax.tree.map(lambda array: np.asarray(array).squeeze(), calls)


def assert_follows(
    algorithm, reference, branches=(), *, budget=300, seeds=4, bounds=BOUNDS, tolerance=1e-6
):
    """Check runs of `algorithm` against `reference`, which must reach all the `branches`."""
    rules = _Logged(
        algorithm=algorithm,
        space=box(bounds),
        objective=None,
        budget=budget,
        marks=geometric_marks(budget, len(bounds)),
        solved_below=-np.inf,
    )
    start, step, reached = _with_draws(rules.start), _with_draws(rules.step), set()
    for seed in range(seeds):
        with jax.enable_x64(True):
            state, first_draws = start(np.uint64(seed), np.zeros((budget, len(bounds))))
            step_draws = []
            while int(state.evaluations) < budget:
                state, drawn = step(state)
                step_draws.append(_squeezed(drawn))
            points = np.asarray(state.ledger.tape)

        firsts = [a.flat[0] for a in jax.tree.leaves(step_draws) if a.dtype == float]
        assert len(set(firsts)) == len(firsts), "a key was used twice"
        first = points[: len(state.population.position)]
        shadow = Shadow(first, bounds, budget, _squeezed(first_draws), step_draws)
        reference(shadow)
        np.testing.assert_allclose(points, shadow.points, rtol=tolerance, atol=tolerance)
        reached |= shadow.branches
    assert reached >= set(branches)
