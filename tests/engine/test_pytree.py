import jax
import pytest

from jaxmh.algorithms import DE, ECPO
from jaxmh.engine import Algorithm


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: DE(crossover=0.5), "Did you mean 'crossover_rate'"),
        (lambda: DE(crossover_rate=1.5), "between 0 and 1"),
        (lambda: DE(crossover_rate=float("nan")), "finite number"),
        (lambda: DE(population_size=3), "at least 4"),
        (lambda: DE(population_size=4.5), "whole number"),
        (lambda: DE(accept_ties="no"), "True or False"),
        (lambda: ECPO(moves="papre"), "Did you mean 'paper'"),
    ],
)
def test_a_bad_parameter_is_named(make, message):
    with pytest.raises(ValueError, match=message):
        make()


def test_classes_with_equal_fields_never_share_a_program():
    class First(Algorithm):
        rate: float = 0.5

    class Second(Algorithm):
        rate: float = 0.5

    assert jax.tree.structure(First()) != jax.tree.structure(Second())
    assert jax.tree.structure(First()) == jax.tree.structure(First(rate=1))
