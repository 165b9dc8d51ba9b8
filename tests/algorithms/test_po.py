import pytest

from jaxmh.algorithms import PO
from tests.algorithms.parrots import MOVES, first_moves, parrot_step
from tests.algorithms.shadow import assert_follows


@pytest.mark.parametrize(
    ("moves", "memory", "greedy"),
    [("code", "none", False), ("paper", "global", True), ("paper", "individual", False)],
)
def test_parrots_make_the_four_moves_and_remember_them(moves, memory, greedy):
    settings = {"moves": moves, "memory": memory, "greedy": greedy}

    def reference(run):
        move = first_moves(run)
        for t, drawn in run.steps():
            assert not parrot_step(run, t, drawn, move, **settings)

    branches = MOVES if memory == "none" else MOVES | {"keep"}
    assert_follows(PO(population_size=7, **settings), reference, branches, budget=150)
