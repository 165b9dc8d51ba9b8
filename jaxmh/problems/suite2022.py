"""The CEC2022 bound-constrained suite (Kumar, Price, Mohamed, Hadi and Suganthan, 2021)."""

from jaxmh.engine import Problem
from jaxmh.problems.basic import (
    ackley,
    cigar,
    discus,
    elliptic,
    griewank,
    griewank_rosenbrock,
    happycat,
    hgbat,
    katsuura,
    levy_2022,
    rastrigin,
    rosenbrock,
    schaffer6,
    schaffer7,
    schwefel,
    zakharov,
)
from jaxmh.problems.constants import cec_problem
from jaxmh.problems.forms import Form, Hybrid, Simple, compose

FORMS: dict[int, Form] = {
    1: Simple(zakharov),
    2: Simple(rosenbrock),
    3: Simple(schaffer7, rotated=False),
    4: Simple(rastrigin),
    5: Simple(levy_2022),
    6: Hybrid((cigar, hgbat, rastrigin), (4, 4, 2)),
    7: Hybrid((hgbat, katsuura, ackley, rastrigin, schwefel, schaffer7), (1, 2, 2, 2, 1, 2)),
    8: Hybrid((katsuura, happycat, griewank_rosenbrock, schwefel, ackley), (3, 2, 2, 1, 2)),
    9: compose(
        [rosenbrock, elliptic, cigar, discus, Simple(elliptic, rotated=False)],
        [10, 20, 30, 40, 50],
        [1, 1e-6, 1e-26, 1e-6, 1e-6],
        [0, 200, 300, 100, 400],
    ),
    10: compose(
        [Simple(schwefel, rotated=False), rastrigin, hgbat], [20, 10, 10], [1, 1, 1], [0, 200, 100]
    ),
    11: compose(
        [schaffer6, schwefel, griewank, rosenbrock, rastrigin],
        [20, 20, 30, 30, 20],
        [5e-4, 1, 10, 1, 10],
        [0, 200, 300, 400, 200],
    ),
    12: compose(
        [hgbat, rastrigin, schwefel, cigar, elliptic, schaffer6],
        [10, 20, 30, 40, 50, 60],
        [10, 10, 2.5, 1e-26, 1e-6, 5e-4],
        [0, 300, 500, 100, 400, 200],
    ),
}
_OPTIMA = (300, 400, 600, 800, 900, 1800, 2000, 2200, 2300, 2400, 2600, 2700)


def cec2022_numbers(dim: int = 20) -> list[int]:
    """Return the numbers of the functions that are defined at `dim`."""
    if dim not in (10, 20):
        raise ValueError(f"CEC2022 is not defined at dim={dim!r}: its dimensions are 10 and 20.")
    return list(FORMS)


def cec2022(number: int, dim: int = 20) -> Problem:
    """Return a CEC2022 function on [-100, 100]^dim, as the organisers' code computes it.

    Parameters
    ----------
    number : int
        1 to 12.
    dim : int
        10 or 20.
    """
    if number not in cec2022_numbers(dim):
        raise ValueError(f"CEC2022 has no function {number!r}. Its numbers are 1 to 12.")
    number = int(number)
    return cec_problem("cec2022", number, int(dim), FORMS[number], _OPTIMA[number - 1])
