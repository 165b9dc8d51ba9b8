"""Studies of made-up runs, which need no compilation."""

import numpy as np

from jaxmh.engine import checkpoints
from jaxmh.studies import Results
from jaxmh.studies.results import publish
from jaxmh.studies.store import Store

HOSTILE = ["=1+1", "<b>", "a_b&c%", "../x", "_$x^2$|[y]\\"]


def problem(name, dim=10, optimum=100.0, suite=None, number=None, selects_features=False):
    return {**locals(), "fingerprint": "0"}


def cec(number, dim=10, suite="cec2017"):
    return problem(f"{suite}-f{number}", dim, 100.0 * number, suite, number)


def add_cell(store, algorithm, problem, errors, budget=1000, start=1e4, **more):
    """Save runs whose errors fall geometrically from `start` to `errors`."""
    errors = np.asarray(errors, float)
    marks = checkpoints(budget, problem["dim"])
    share = marks / budget
    falling = start ** (1 - share**0.5) * errors[:, None] ** share**0.5
    history = np.maximum(falling, errors[:, None]) + (problem["optimum"] or 0)
    arrays = {
        "run": np.arange(len(errors)),
        "best": history[:, -1],
        "evaluations": np.full(len(errors), budget),
        "solved_at": np.where(errors < 1e-8, budget // 2, 0),
        "x": np.zeros((len(errors), problem["dim"])),
        "history": history,
        "checkpoints": marks,
    }
    record = {
        "algorithm": {"name": algorithm, "class": "Made", "settings": {}, "fingerprint": "0"},
        "problem": problem,
        **{"budget": budget, "seed": 0, "runs": len(errors), "width": len(errors), "block": 0},
        "seconds": float(len(algorithm)),
    }
    store.add(record, arrays | more)


def of_errors(errors, path=None, **options) -> Results:
    """`errors` maps each algorithm to the final errors of its runs on each problem."""
    store = Store(path)
    with store.writing():
        for algorithm, samples in errors.items():
            for i, sample in enumerate(samples):
                add_cell(store, algorithm, options.get("problems", {i: cec(i + 3)})[i], sample)
        return publish(store)


def random_study(algorithms, problems, runs=8, path=None, budget=1000) -> Results:
    """Later algorithms tend to be worse."""
    random, store = np.random.default_rng(0), Store(path)
    with store.writing():
        for rank, algorithm in enumerate(algorithms):
            for each in problems:
                errors = np.exp(random.normal(rank / 2 + random.normal(), 0.5, runs))
                more = {}
                if each["selects_features"]:
                    errors = errors / (errors + 20)
                    masks = random.random((runs, each["dim"])) < random.random(each["dim"])
                    more = {
                        "x": masks,
                        "feature_names": np.resize([*HOSTILE, "age"], each["dim"]),
                        "measure.features": masks.sum(axis=1),
                        "measure.search_score": 1 - errors,
                        "measure.held_out_score": 0.9 - errors / 2,
                    }
                start = 1.0 if more else 1e4
                add_cell(store, algorithm, each, errors, budget, start, **more)
        return publish(store)
