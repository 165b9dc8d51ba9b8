"""The contract that every algorithm should meet, for users to run on their own."""

import dataclasses
from collections.abc import Callable

import jax
import jax.numpy as jnp
import numpy as np

from jaxmh import algorithms
from jaxmh.algorithms.binary.spaces import bit_space
from jaxmh.engine import Algorithm, HostObjective, Problem, Pytree, Runs, Space, box, run_block
from jaxmh.engine.blocks import make_rules

_RUNS = 4
_LOWER = np.array([-100.0, -40, 10, -100, -70, 7])  # uneven, with one variable fixed
_UPPER = np.array([100.0, 120, 150, 20, 90, 7])
_CENTRE = np.array([37.0, -21, 64, -55, 48, 7])
_HIDDEN_MASK = (np.arange(40) % 7 == 1).astype(float)


class _Bowl(Pytree):
    """The squared distance from a point, or NaN where the first variable exceeds `nan_above`."""

    centre: np.ndarray
    nan_above: float

    def __call__(self, x: jax.Array, key: jax.Array | None = None) -> jax.Array:
        xp = np if isinstance(x, np.ndarray) else jnp
        return xp.where(x[:, 0] > self.nan_above, np.nan, ((x - self.centre) ** 2).sum(axis=1))


class _Witness(HostObjective):
    """Answers from the host, and keeps every point that it is asked about."""

    def __init__(self, bowl: _Bowl) -> None:
        self.bowl = bowl
        self.seen: list[np.ndarray] = []

    def __call__(self, solutions: np.ndarray) -> np.ndarray:
        self.seen.append(solutions)
        return np.asarray(self.bowl(solutions))  # type: ignore[arg-type]


def check_algorithm(
    algorithm: str | Algorithm | type[Algorithm], *, converges: bool = True
) -> None:
    """Raise an AssertionError that names the first rule which `algorithm` breaks.

    It must keep its state's shapes and types, compile once for all values of numeric fields,
    spend exactly its budget, stay in the box, survive NaN, repeat itself for the same seed,
    act the same through ask/tell as in the compiled loop, and beat random search on a shifted
    bowl (a binary algorithm: on finding a hidden mask).

    Parameters
    ----------
    algorithm : str, Algorithm or subclass of Algorithm
    converges : bool
        False skips the comparison with random search.

    Examples
    --------
    >>> check_algorithm("pso")
    """
    contract = _Contract(algorithms.resolve(algorithm))
    contract.stable_state()
    contract.budget_bounds_and_ask_tell()
    contract.repeatable()
    contract.compiles_once()
    contract.survives_nan()
    if converges:
        contract.beats_random_search()


class _Contract:
    def __init__(self, algorithm: Algorithm) -> None:
        self.algorithm = algorithm
        self.space: Space
        if algorithm.binary:
            self.space, self.centre = bit_space(len(_HIDDEN_MASK)), _HIDDEN_MASK
        else:
            self.space, self.centre = box(np.column_stack([_LOWER, _UPPER])), _CENTRE
        self.bowl = _Bowl(centre=self.centre, nan_above=1e9)

    def require(self, holds: object, rule: str) -> None:
        if not holds:
            raise AssertionError(f"{self.algorithm.name} {rule}")

    def run(self, objective: Callable[..., object], budget: int, seed: int = 0) -> Runs:
        problem = Problem.of(objective, self.space, "bowl")  # type: ignore[arg-type]
        return run_block(self.algorithm, problem, budget=budget, seed=seed, width=_RUNS)

    def stable_state(self) -> None:
        rules = make_rules(self.algorithm, Problem.of(self.bowl, self.space, "bowl"), 1000)
        rules = rules.stages(narrowing=True)[0]
        try:
            with jax.enable_x64(True):
                before = jax.eval_shape(type(rules).start, rules, np.uint64(0))
                after = jax.eval_shape(type(rules).step, rules, before)
        except jax.errors.JAXTypeError as error:
            raise AssertionError(
                f"{self.algorithm.name} uses a traced value as a Python or NumPy one. Use "
                "jax.numpy and jnp.where, and declare fields that set shapes with static()."
            ) from error
        old, new = (
            {jax.tree_util.keystr(path): (leaf.shape, leaf.dtype.name) for path, leaf in leaves}
            for leaves in map(jax.tree.leaves_with_path, (before, after))
        )
        for path in sorted(old.keys() | new.keys()):
            change = f"from {old.get(path)} to {new.get(path)}"
            self.require(old.get(path) == new.get(path), f"changes state{path} {change} in a step")

    def budget_bounds_and_ask_tell(self) -> None:
        for budget in (3, 211):
            witness = _Witness(self.bowl)
            told, compiled = self.run(witness, budget), self.run(self.bowl, budget)
            seen = np.concatenate(witness.seen)
            self.require(
                len(seen) == _RUNS * budget and (compiled.nfev == budget).all(),
                f"asked for {len(seen) / _RUNS:g} evaluations with a budget of {budget}, and was "
                f"charged {compiled.nfev.tolist()}. Carry on from the state that evaluate returns.",
            )
            inside = (self.space.lower <= seen) & (seen <= self.space.upper)
            self.require(inside.all(), "evaluated a point outside the bounds")
            self.require(
                all((seen == x).all(axis=1).any() for x in told.x)
                and np.array_equal(told.fun, witness(told.x)),
                "answered with a point or value that it did not evaluate. Leave state.best alone.",
            )
            self.require(
                np.allclose(told.history, compiled.history, rtol=1e-5),
                "acts differently through ask/tell. Take all random numbers from the key.",
            )

    def repeatable(self) -> None:
        first, again = (self.run(self.bowl, 500, seed=1) for _ in range(2))
        self.require(np.array_equal(first.history, again.history), "differs for the same seed")

    def compiles_once(self) -> None:
        changes = {
            field.name: float(np.clip(0.99 * value, *field.metadata.get("range", (None, None))))
            for field in dataclasses.fields(self.algorithm)
            if isinstance(value := getattr(self.algorithm, field.name), float)
            and not field.metadata.get("static")
        }
        nudged = dataclasses.replace(self.algorithm, **changes)
        try:
            with jax.no_tracing():
                _Contract(nudged).run(self.bowl, 400, seed=2)
        except RuntimeError as error:
            raise AssertionError(
                f"{self.algorithm.name} compiles again for a new seed, budget or numeric field."
            ) from error

    def survives_nan(self) -> None:
        edge = 0.5 if self.algorithm.binary else 50.0
        partly = self.run(dataclasses.replace(self.bowl, nan_above=edge), 1000)
        self.require(
            np.isfinite(partly.fun).all() and (partly.x[:, 0] <= edge).all(), "let NaN win"
        )
        wholly = self.run(dataclasses.replace(self.bowl, nan_above=-1e9), 1000)
        self.require((wholly.fun == np.inf).all(), "reported a value although all were NaN")

    def beats_random_search(self) -> None:
        budget = 6000
        shares = np.random.default_rng(0).random((_RUNS, budget, self.space.dim))
        points = self.space.lower + shares * (self.space.upper - self.space.lower)
        points = points.round() if self.algorithm.binary else points
        chance = np.median(((points - self.centre) ** 2).sum(axis=2).min(axis=1))
        found = np.median(self.run(self.bowl, budget).fun)
        self.require(
            found < chance,
            f"reached {found:.3g} on a shifted bowl, no better than random search ({chance:.3g})",
        )
