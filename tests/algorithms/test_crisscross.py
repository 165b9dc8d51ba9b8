from jaxmh.algorithms import PO, Crisscross
from tests.algorithms.parrots import crisscross_step, first_moves, parrot_step
from tests.algorithms.shadow import assert_follows


def test_an_odd_population_crosses_in_pairs_of_rows_and_of_coordinates():
    settings = {"moves": "code", "memory": "global", "greedy": False}

    def reference(run):
        move = first_moves(run)
        for t, drawn in run.steps():
            crisscross_step(run, parrot_step(run, t, drawn, move, **settings), "pairs")

    algorithm = Crisscross(base=PO(population_size=7, **settings), vertical="pairs")
    assert_follows(algorithm, reference, {"idle pair", "tie"})
