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
    has_light_steps: ClassVar[bool] = False  # small ones are quick even if not optimised

    population_size = 30  # declare it as a static field to let users set it

    @property
    def name(self) -> str:
        """The name used in tables and on the command line."""
        return name_of(type(self))

    def sample(self, key: jax.Array, space: Space) -> jax.Array:
        """Return the starting positions, which the engine evaluates as `first_rows` says."""
        return space.sample(key, self.population_size)

    def init(self, key: jax.Array, state: State, evaluate: Evaluate) -> State:
        """Set ``state.memory``, once the first population has been evaluated."""
        return state

    def step(self, key: jax.Array, state: State, evaluate: Evaluate) -> State:
        """Make one iteration."""
        raise NotImplementedError(f"{type(self).__name__} must define step(key, state, evaluate)")

    def search_space(self, space: Space) -> Space:
        """Return the space to search, given the problem's."""
        return space.for_bits() if self.binary else space

    # The rest is for algorithms whose shapes change, such as a population that shrinks.

    def stages(self, space: Space, *, narrowing: bool) -> tuple["Algorithm", ...]:
        """Return the algorithms that run in turn, each compiled for its own shapes.

        The first one starts the run. Without `narrowing` the objective is on the host and is
        never asked about dead rows, so few stages are worth compiling merely to drop those.
        """
        return (self,)

    def has_work(self, budget: int, dim: int) -> bool:
        """Return False if this stage is sure to hand over at once, and so may be left out."""
        return True

    def hands_over(self, state: State) -> jax.Array | bool:
        """Say whether this stage is over."""
        return False

    def take_over(self, key: jax.Array, state: State) -> State:
        """Give the previous stage's state the shapes of this one."""
        return state

    def first_rows(self, budget: jax.Array, dim: int) -> jax.Array | int | None:
        """Return how many leading rows of the sample to evaluate, or None for all.

        A plain 0 leaves them to `init`, and compiles no objective for them.
        """
        return None

    def live_rows(self, state: State) -> jax.Array | None:
        """Return how many leading rows of the population are alive, or None for all."""
        return None


def name_of(kind: type[Algorithm]) -> str:
    return vars(kind).get("label", kind.__name__).lower()
