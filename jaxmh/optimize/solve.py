"""`minimize` and `maximize`."""

import contextlib
import math
from collections.abc import Callable, Iterator
from typing import Any

from jaxmh import algorithms
from jaxmh.engine import Algorithm, HostObjective, Problem, box, checkpoints
from jaxmh.engine.blocks import MAX_BUDGET, make_rules
from jaxmh.engine.compiler import stop_preparing
from jaxmh.engine.messages import whole_number
from jaxmh.optimize import constraints as constraint_forms
from jaxmh.optimize.constrained import ConstrainedObjective
from jaxmh.optimize.driver import Driver, Spent
from jaxmh.optimize.equalities import projection
from jaxmh.optimize.jitted import Negated, device_problem
from jaxmh.optimize.objectives import BareObjective, Map, Probe, PythonObjective
from jaxmh.optimize.polish import polish_allowance, polished
from jaxmh.optimize.result import Goal, Result
from jaxmh.optimize.sqp import sqp_allowance
from jaxmh.optimize.variables import refine
from jaxmh.optimize.workers import mapper

BUDGET_PER_VARIABLE = 10_000
SUBSET_BUDGET = 6_000


def minimize(
    fun: Callable[..., Any] | Problem,
    bounds: Any = None,
    args: Any = (),
    *,
    algorithm: str | Algorithm = "auto",
    budget: int | None = None,
    runs: int = 1,
    seed: int = 0,
    x0: Any = None,
    integrality: Any = None,
    constraints: Any = (),
    target: float | None = None,
    vectorized: bool = False,
    workers: int | Map = 1,
    callback: Callable[[Result], Any] | None = None,
    polish: bool = False,
    progress: bool = False,
    maximize: bool = False,
) -> Result:
    """Search a box for the lowest value of a function.

    If the search is interrupted or the function raises, the exception carries the best point
    so far as its attribute ``result``, or None if there is none yet.

    Parameters
    ----------
    fun : callable or Problem
        ``fun(x, *args)``. A plain function is called as Python, with a NumPy array. A
        ``jax.jit``-wrapped function or a `Problem` runs on the device.
    bounds : array_like of shape (dim, 2), or scipy.optimize.Bounds
        Finite limits. A `Problem` has its own.
    args : tuple
    algorithm : str or Algorithm
    budget : int, optional
        Evaluations per run, never exceeded. The default is 10,000 per variable, and 6,000 in
        all for feature selection. The algorithms pace themselves to spend all of it.
    runs : int
        Independent runs, each with the whole budget.
    seed : int
    x0 : array_like of shape (dim,) or (points, dim), optional
        Takes the first places of each run's first population.
    integrality : array_like of bool, optional
        Which variables are whole numbers.
    constraints : optional
        One or a list of ``NonlinearConstraint``, ``LinearConstraint``, ``Bounds``, SciPy's dicts,
        or callables that, as in SciPy, are **at least 0** where they hold. Each is called as
        Python, on one point. Feasible points beat all others. Each point is first moved onto
        the equalities, which takes further calls of those alone; they must hold to 1e-4.
        With ``"returned"``, `fun` itself returns ``(value, numbers that should be at least 0)``.
    target : float, optional
        A run ends once it reaches this value.
    vectorized : bool
        `fun` takes an array with one point per **row**, and returns a value for each.
    workers : int or callable
        Processes that call a plain `fun` (-1: one per core), or a function like `map`.
    callback : callable, optional
        Gets the `Result` so far after each step: each batch of a plain function, or 32 steps on
        a GPU. Return True or raise StopIteration to stop.
    polish : bool
        Keep up to a tenth of the budget to refine the answer with L-BFGS. It needs a
        differentiable objective on the device, and no constraints.
    progress : bool
        Show a progress bar.
    maximize : bool
        Search for the highest value instead.

    Returns
    -------
    Result

    Examples
    --------
    >>> result = minimize(lambda x: (x[0] - 1) ** 2 + abs(x[1]), [(-5, 5)] * 2, budget=2000)
    >>> result.x.round(3).tolist() == [1, 0]
    True
    """
    chosen, sign = algorithms.resolve(algorithm), -1 if maximize else 1
    args = args if isinstance(args, tuple) else (args,)
    given = device_problem(fun, bounds, args, vectorized)
    space = refine(box(bounds) if given is None else given.space, x0, integrality)
    if isinstance(constraints, str) and constraints == constraint_forms.RETURNED:
        if given is not None or vectorized:
            raise ValueError('constraints="returned" is for a plain Python function of one point')
        simulation = constraint_forms.Simulation(fun, args)
        fun, constraints = simulation.value, simulation.margins
    limits = constraint_forms.parse(constraints, space.dim)
    if budget is None:
        budget = SUBSET_BUDGET if space.binary else BUDGET_PER_VARIABLE * space.dim
    budget = whole_number("budget", budget, 1, MAX_BUDGET)
    if target is not None and math.isnan(target := sign * float(target)):
        raise ValueError("target must be a number, not NaN")
    if workers != 1 and (given is not None or vectorized):
        raise ValueError("workers are for a plain Python function of one point")
    on_device = given is not None and not isinstance(given.objective, HostObjective)
    if polish and (limits or not on_device):
        raise ValueError("polish needs a jax.jit-wrapped function or a Problem, and no constraints")

    with mapper(workers) as map_points, _progress_bar(progress, budget, runs) as spent:
        objective: Any
        if given is not None and not limits and (on_device or not maximize):
            objective = Negated(objective=given.objective) if maximize else given.objective
        else:
            batch = given or (fun if vectorized else None)
            probe = Probe(None if batch else fun, () if given else args, limits)
            is_bare = batch is None and workers == 1 and target is None
            kind = ConstrainedObjective if limits else BareObjective if is_bare else PythonObjective
            objective = kind(probe, batch, sign, map_points, target, projection(limits, space))
        name, optimum = (given.name, given.optimum) if given else ("the objective", None)
        problem = Problem.of(objective, space, name, None if maximize else optimum)

        allowance = polish_allowance(budget, space.dim) if polish else 0
        # SLSQP would trade on an equality's tolerance, which the projection does not.
        if limits and type(chosen) is algorithms.Auto and objective.projection is None:
            allowance = sqp_allowance(budget, space)
        marks = checkpoints(budget - allowance, space.dim)
        marks[-1] = budget
        goal = Goal(marks, sign, target, objective)
        driver = Driver(
            make_rules(chosen, problem, budget - allowance, target), problem, runs, seed
        )
        with _keeping_the_best(driver, goal):
            stop = None if callback is None else lambda: _asks_to_stop(callback, driver, goal)
            if stop is None:
                driver.finish(spent)
            stopped = stop is not None and driver.step_through(spent, stop)
            if polish and not stopped:
                floor = -math.inf if target is None else target
                return goal.conclude(polished(driver.runs(), objective, space, allowance, floor))
            if allowance and not stopped:
                stopped = driver.follow_with_sqp(allowance, spent, stop)
    return goal.conclude(driver.runs(), "The callback asked to stop." if stopped else None)


def maximize(fun: Callable[..., Any] | Problem, *arguments: Any, **keywords: Any) -> Result:
    """Search a box for the highest value of a function. The arguments are those of `minimize`."""
    return minimize(fun, *arguments, **keywords, maximize=True)


def _asks_to_stop(callback: Callable[[Result], Any], driver: Driver, goal: Goal) -> bool:
    try:
        return bool(callback(goal.conclude(driver.runs(), "The search is under way.")))
    except StopIteration:
        return True


@contextlib.contextmanager
def _keeping_the_best(driver: Driver, goal: Goal) -> Iterator[None]:
    try:
        yield
    except BaseException as error:
        stop_preparing()  # or the process could not end before that is done
        vars(error).setdefault("result", None)
        if driver.has_values:
            result = goal.conclude(driver.runs(), f"Stopped by {type(error).__name__}.")
            vars(error)["result"] = result
            error.add_note(
                f"The best so far is {result.fun!r} at {result.x.tolist()}. "
                "This exception's attribute `result` holds it."
            )
        raise


@contextlib.contextmanager
def _progress_bar(shown: bool, budget: int, runs: int) -> Iterator[Spent]:
    if not shown:
        yield None
        return
    from tqdm.auto import tqdm

    total = budget * runs
    with tqdm(total=total, unit=" evaluations", unit_scale=total >= 100_000) as bar:
        yield bar.update
