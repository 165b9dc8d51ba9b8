"""The base class of every optimizer."""

from typing import ClassVar

import jax

from jaxmh.engine.pytree import Pytree
from jaxmh.engine.space import Space
from jaxmh.engine.state import Evaluate, State


class Algorithm(Pytree):
    """An optimizer: hyperparameters as fields, and a pure `step` that describes one run.

    The engine adds the loop, compilation and vectorisation over runs, and it enforces the
    budget and the bounds. Subclasses become frozen dataclasses.
    """

    label: ClassVar[str]  # set this where the class's own name will not do
    binary: ClassVar[bool] = False  # works on bits alone

    population_size = 30  # declare it as a static field to let users set it

    @property
    def name(self) -> str:
        """The name used in tables and on the command line."""
        return vars(type(self)).get("label", type(self).__name__).lower()

    def sample(self, key: jax.Array, space: Space) -> jax.Array:
        """Return the starting positions, which the engine evaluates."""
        return space.sample(key, self.population_size)

    def init(self, key: jax.Array, state: State, evaluate: Evaluate) -> State:
        """Set ``state.memory``, once the first population has been evaluated."""
        return state

    def step(self, key: jax.Array, state: State, evaluate: Evaluate) -> State:
        """Make one iteration."""
        raise NotImplementedError(f"{type(self).__name__} must define step(key, state, evaluate)")
