"""The CEC2017 bound-constrained suite (Awad, Ali, Suganthan, Liang and Qu, 2016)."""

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
    levy_2017,
    lunacek,
    rastrigin,
    rosenbrock,
    schaffer6,
    schaffer7,
    schwefel,
    weierstrass,
    zakharov,
)
from jaxmh.problems.constants import cec_problem
from jaxmh.problems.forms import Form, Hybrid, Simple, compose

_HYBRIDS = {
    11: Hybrid((zakharov, rosenbrock, rastrigin), (2, 4, 4)),
    12: Hybrid((elliptic, schwefel, cigar), (3, 3, 4)),
    13: Hybrid((cigar, rosenbrock, lunacek), (3, 3, 4)),
    14: Hybrid((elliptic, ackley, schaffer7, rastrigin), (2, 2, 2, 4)),
    15: Hybrid((cigar, hgbat, rastrigin, rosenbrock), (2, 2, 3, 3)),
    16: Hybrid((schaffer6, hgbat, rosenbrock, schwefel), (2, 2, 3, 3)),
    17: Hybrid((katsuura, ackley, griewank_rosenbrock, schwefel, rastrigin), (1, 2, 2, 2, 3)),
    18: Hybrid((elliptic, ackley, rastrigin, hgbat, discus), (2, 2, 2, 2, 2)),
    19: Hybrid((cigar, rastrigin, griewank_rosenbrock, weierstrass, schaffer6), (2, 2, 2, 2, 2)),
    20: Hybrid((hgbat, katsuura, ackley, rastrigin, schwefel, schaffer7), (1, 1, 2, 2, 2, 2)),
}

FORMS: dict[int, Form] = {
    1: Simple(cigar),
    3: Simple(zakharov),
    4: Simple(rosenbrock),
    5: Simple(rastrigin),
    6: Simple(schaffer7, rotated=False),
    7: Simple(lunacek),
    8: Simple(rastrigin),  # the report's rounding has no effect in the C code
    9: Simple(levy_2017),
    10: Simple(schwefel),
    **_HYBRIDS,
    21: compose([rosenbrock, elliptic, rastrigin], [10, 20, 30], [1, 1e-6, 1]),
    22: compose([rastrigin, griewank, schwefel], [10, 20, 30], [1, 10, 1]),
    23: compose([rosenbrock, ackley, schwefel, rastrigin], [10, 20, 30, 40], [1, 10, 1, 1]),
    24: compose([ackley, elliptic, griewank, rastrigin], [10, 20, 30, 40], [10, 1e-6, 10, 1]),
    25: compose(
        [rastrigin, happycat, ackley, discus, rosenbrock],
        [10, 20, 30, 40, 50],
        [10, 1, 10, 1e-6, 1],
    ),
    26: compose(
        [schaffer6, schwefel, griewank, rosenbrock, rastrigin],
        [10, 20, 20, 30, 40],
        [5e-4, 1, 10, 1, 10],
    ),
    27: compose(
        [hgbat, rastrigin, schwefel, cigar, elliptic, schaffer6],
        [10, 20, 30, 40, 50, 60],
        [10, 10, 2.5, 1e-26, 1e-6, 5e-4],
    ),
    28: compose(
        [ackley, griewank, discus, rosenbrock, happycat, schaffer6],
        [10, 20, 30, 40, 50, 60],
        [10, 10, 1e-6, 1, 1, 5e-4],
    ),
    29: compose([_HYBRIDS[15], _HYBRIDS[16], _HYBRIDS[17]], [10, 30, 50], [1, 1, 1]),
    30: compose([_HYBRIDS[15], _HYBRIDS[18], _HYBRIDS[19]], [10, 30, 50], [1, 1, 1]),
}

# The organisers published no permutations for these.
_UNDEFINED = {2: {*range(11, 21), 29, 30}, 20: {*range(11, 20), 29, 30}}
_DIMS = (2, 10, 20, 30, 50, 100)


def cec2017_numbers(dim: int = 30) -> list[int]:
    """Return the official numbers of the functions that are defined at `dim`."""
    if dim not in _DIMS:
        raise ValueError(
            f"CEC2017 is not defined at dim={dim!r}: its shifts and matrices exist only for "
            f"the dimensions {', '.join(map(str, _DIMS))}."
        )
    return [number for number in FORMS if number not in _UNDEFINED.get(dim, ())]


def cec2017(number: int, dim: int = 30) -> Problem:
    """Return a CEC2017 function on [-100, 100]^dim, as the organisers' code computes it.

    Parameters
    ----------
    number : int
        The official number: 1, or 3 to 30. The minimum is ``100 * number``.
    dim : int
        10, 30, 50 or 100. Most functions also exist at 2 and 20.

    Examples
    --------
    >>> cec2017(5, dim=10).optimum
    500.0
    """
    if number == 2:
        raise ValueError(
            "CEC2017 F2 was dropped from the competition as numerically unstable. The official "
            "numbers are 1 and 3 to 30; where a paper counts 1 to 29, its F2 is the official F3."
        )
    if number not in FORMS:
        raise ValueError(f"CEC2017 has no function {number!r}. Its numbers are 1 and 3 to 30.")
    if number not in cec2017_numbers(dim):
        raise ValueError(
            f"CEC2017 F{number} is not defined at dim={dim}: the organisers published no "
            "constants for it there. Every function exists at 10, 30, 50 and 100."
        )
    return cec_problem("cec2017", int(number), int(dim), FORMS[number], 100.0 * number)
