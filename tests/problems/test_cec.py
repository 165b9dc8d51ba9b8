import csv
import hashlib
from pathlib import Path

import minionpy
import numpy as np
import pytest

import jaxmh
from jaxmh.problems import cec2017_numbers, cec2022_numbers, constants

NUMBERS = {"cec2017": cec2017_numbers, "cec2022": cec2022_numbers}
EVERY_SIZE = [("cec2017", dim) for dim in (2, 10, 20, 30, 50, 100)] + [
    ("cec2022", 10),
    ("cec2022", 20),
]
POINTS = 46  # as many as the organisers' tables have, so that both checks share a program


def dimensions(*everyday):
    """Each function and dimension is compiled, so the rest are left to `pytest -m slow`."""
    return [pytest.param(*s, marks=() if s in everyday else pytest.mark.slow) for s in EVERY_SIZE]


SIZES = dimensions(("cec2017", 30), ("cec2022", 10))


@pytest.mark.parametrize(("suite", "dim"), SIZES)
def test_values_match_minionpy_at_random_points(suite, dim):
    rng = np.random.default_rng(dim)
    for number in NUMBERS[suite](dim)[: 9 if dim == 2 else None]:  # all that minionpy has there
        shift = constants.load(suite, number, dim)["shift"][0]
        reach = np.geomspace(1e-3, 1, POINTS)[:, None]
        x = shift + reach * (rng.uniform(-100, 100, (POINTS, dim)) - shift)
        theirs = getattr(minionpy, f"{suite.upper()}Functions")(number, dim)(x.tolist())
        ours = getattr(jaxmh, suite)(number, dim)(x)
        np.testing.assert_allclose(ours, theirs, rtol=1e-10, err_msg=f"F{number}")


@pytest.mark.parametrize(("suite", "dim"), SIZES)
def test_values_match_the_organisers_code(suite, dim, reference):
    with np.load(reference / suite / f"golden_d{dim}.npz") as golden:
        rows = zip(golden["x"], golden["f"], golden["kind"], strict=True)
        table = dict(zip(golden["fid"], rows, strict=True))
    for number in NUMBERS[suite](dim):
        x, expected, kind = table[number]
        problem = getattr(jaxmh, suite)(number, dim)
        # There F27 takes the root of a difference of nearly equal numbers.
        tolerance = np.where((number == 27) & (kind == "near_1e-6"), 1e-8, 1e-10)
        assert (np.abs(problem(x) - expected) <= tolerance * np.abs(expected)).all(), number
        assert expected[0] == pytest.approx(problem.optimum, abs=1e-8)


with (Path(__file__).parent / "digests.csv").open() as file:
    DIGESTS = [tuple(row.values()) for row in csv.DictReader(file)]


@pytest.mark.parametrize(("suite", "dim", "kind", "expected"), DIGESTS)
def test_constants_are_the_official_arrays(suite, dim, kind, expected):
    digest = hashlib.sha256()
    for number in range(1, 31):
        if (array := constants.load(suite, number, int(dim)).get(kind)) is not None:
            digest.update(array.astype("<i4" if kind == "shuffle" else "<f8").tobytes())
    assert digest.hexdigest() == expected


@pytest.mark.parametrize(
    ("suite", "number", "dim", "reason"),
    [
        ("cec2017", 2, 30, "dropped from the competition"),
        ("cec2017", 31, 30, "1 and 3 to 30"),
        ("cec2017", 5, 40, "exist only for"),
        ("cec2017", 11, 2, "published no constants"),
        ("cec2022", 13, 10, "1 to 12"),
        ("cec2022", 1, 30, "10 and 20"),
    ],
)
def test_undefined_functions_say_why(suite, number, dim, reason):
    with pytest.raises(ValueError, match=reason):
        getattr(jaxmh, suite)(number, dim)


def test_a_problem_keeps_the_leading_shape_and_returns_float64():
    problem = jaxmh.cec2017(5, dim=30)
    x = np.random.default_rng(0).uniform(-100, 100, (2, 23, 30))
    values = problem(x.astype(np.float32))
    assert (values.shape, values.dtype, problem.bounds.shape) == ((2, 23), np.float64, (30, 2))
    with pytest.raises(ValueError, match=r"shape \(\.\.\., 30\)"):
        problem(np.zeros(29))
