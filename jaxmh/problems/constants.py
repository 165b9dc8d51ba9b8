"""The organisers' shifts, matrices and permutations, as shipped in ``data/`` (see NOTICE)."""

from importlib import resources

import numpy as np

from jaxmh.engine import Problem, box
from jaxmh.problems.forms import CecFunction, Form, Frame
from jaxmh.problems.rotation import factor


def load(suite: str, number: int, dim: int) -> dict[str, np.ndarray]:
    """Return ``shift`` (K, D), ``matrix`` (K, D, D) and, for hybrids, ``shuffle`` (K, D)."""
    archive = resources.files("jaxmh.problems") / "data" / f"{suite}_d{dim}.npz"
    with archive.open("rb") as file, np.load(file) as arrays:
        names = {kind: f"{kind}_{number}" for kind in ("shift", "matrix", "shuffle")}
        return {kind: arrays[name] for kind, name in names.items() if name in arrays}


def cec_problem(suite: str, number: int, dim: int, form: Form, optimum: float) -> Problem:
    """Join a form with its constants."""
    arrays = load(suite, number, dim)
    shuffles = arrays.get("shuffle", [np.arange(dim)] * len(arrays["shift"]))
    frames = tuple(map(Frame, arrays["shift"], map(factor, arrays["matrix"], shuffles)))
    objective = CecFunction(form=form, frames=frames, optimum=optimum)
    problem = Problem.of(objective, box([(-100, 100)] * dim), f"{suite}-f{number}", optimum)
    problem.suite, problem.number = suite, number
    return problem
