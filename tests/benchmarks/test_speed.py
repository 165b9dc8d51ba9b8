import importlib.util

import pytest

import jaxmh
from benchmarks import first_call, peers, speed
from benchmarks.suites import suite


def test_the_peers_that_are_installed_do_the_work_that_they_are_asked_for():
    jobs = {
        "minionpy": lambda: peers.minionpy(speed.MINIONPY_NAMES["de"], 5, 600)(),
        "pygmo": lambda: peers.pygmo("pso", 600)(),
        "evosax": lambda: peers.evosax(600, 1)(),
    }
    counts = [job() for name, job in jobs.items() if importlib.util.find_spec(name)]
    assert counts
    assert counts == pytest.approx([600] * len(counts), abs=30)


def test_the_table_has_a_row_for_each_algorithm():
    table = speed.suite_table([("de", 5)], {5: jaxmh.cec2017(5, dim=2)}, budget=60)
    assert table.index.tolist() == ["de"]
    assert table.loc["de", "over our DE"] == pytest.approx(1)


@pytest.mark.slow
@pytest.mark.parametrize("algorithm", ["random", "chc"])
def test_a_new_process_compiles_for_a_function_or_a_table(algorithm):
    assert first_call.compile_seconds(algorithm, function=1, runs=1) > 0


@pytest.mark.slow
def test_a_suite_in_one_program_has_the_suites_values():
    x = [[1.0] * 10, [-70.0] * 10]
    for number, problem in suite("cec2022", 10).items():
        assert problem(x) == pytest.approx(jaxmh.cec2022(number, 10)(x), rel=1e-12)
