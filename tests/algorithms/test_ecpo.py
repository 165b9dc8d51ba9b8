from jaxmh.algorithms import ECPO
from tests.algorithms.parrots import MOVES, crisscross_step, first_moves, parrot_step
from tests.algorithms.shadow import assert_follows


def test_a_step_is_a_remembered_move_then_horizontal_then_vertical_crossover():
    settings = {"moves": "code", "memory": "individual", "greedy": True}

    def reference(run):
        move = first_moves(run)
        for t, drawn in run.steps():
            crisscross_step(run, parrot_step(run, t, drawn, move, **settings), "single")

    algorithm = ECPO(population_size=6)
    assert_follows(algorithm, reference, MOVES | {"keep", "tie"})
