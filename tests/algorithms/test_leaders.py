import jax
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from jaxmh.algorithms.leaders import first_leaders, update_leaders
from jaxmh.engine import Population

elect = jax.jit(first_leaders, static_argnums=0, static_argnames="ties")
update = jax.jit(update_leaders, static_argnames="ties")
scores = st.lists(st.sampled_from([0.0, 1.0, 2.0, 3.0, 4.0, 5.0, np.inf]), min_size=12, max_size=12)


def one_by_one(fitness, count, ties):
    names, best = [0] * count, [np.inf] * count
    for name, value in enumerate(fitness, start=1):
        for place in range(count):
            wins = value < best[place] or (ties and value == best[place] < np.inf)
            if wins and all(value > above for above in best[:place]):
                names[place], best[place] = name, value
    return names, best


@pytest.mark.parametrize(("count", "ties"), [(4, False), (3, True)])
@given(fitness=scores)
def test_matches_visiting_the_rows_one_by_one(count, ties, fitness):
    names, values = np.arange(1.0, 13)[:, None], np.array(fitness)
    leaders = elect(count, Population(names[:6], values[:6]), ties=ties)
    leaders = update(leaders, Population(names[6:], values[6:]), ties=ties)
    found = leaders.position[:, 0].tolist(), leaders.fitness.tolist()
    assert found == one_by_one(fitness, count, ties)


def test_a_displaced_leader_is_dropped():
    improving = Population(np.ones((6, 1)), np.arange(6.0, 0, -1))
    assert elect(4, improving).fitness.tolist() == [1, np.inf, np.inf, np.inf]
