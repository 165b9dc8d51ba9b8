import math

import jax
import jax.numpy as jnp
import numpy as np

from jaxmh.algorithms import ASO
from tests.algorithms.shadow import assert_follows

ATOMS = 5


def interaction(run, t, shares):
    x, tau, force = run.x, run.progress, np.zeros_like(run.x)
    count = math.floor(run.n - (run.n - 2) * math.sqrt(tau)) + 1
    fittest = sorted(range(run.n), key=lambda i: run.f[i])[:count]
    centre, nearest = x[fittest].mean(0), 1.1 + 0.1 * math.sin(math.pi * tau / 2)
    for i, (rank, k) in ((i, pair) for i in range(run.n) for pair in enumerate(fittest)):
        distance = math.dist(x[i], x[k])
        h = min(max(distance / (math.dist(x[i], centre) + 1e-300), nearest), 1.24)
        run.branch("unclamped", nearest < h < 1.24)
        potential = (1 - (t - 1) * run.n / run.budget) ** 3 * (6 * h**-7 - 12 * h**-13)
        force[i] += shares[rank][0][i] * potential * (x[k] - x[i]) / (distance + 2.2e-16)
    return force


def reference(run):
    ((share,),) = run.first_draws
    v = run.lower + share * (run.upper - run.lower)
    for t, ((inertia, restart), (atom,), *shares) in run.steps():
        mass = np.exp(-(run.f - run.f.min()) / (np.ptp(run.f) or 1))
        force = 50 * interaction(run, t, shares) + 0.2 * (run.best - run.x)
        v = inertia * v + math.exp(-20 * run.progress) * force / (mass / mass.sum())[:, None]
        x, record = run.x + v, run.best_f
        for i, j in run.cells():
            if run.branch("outside", not run.lower[j] <= x[i, j] <= run.upper[j]):
                x[i, j] = run.lower[j] + restart[i, j] * (run.upper[j] - run.lower[j])
        run.move_to(x)
        if not run.branch("progress", run.best_f < record):
            run.x[int(atom * run.n)] = run.best


def unrolled(first, end, body, total):
    """Stands in for ``fori_loop``, so that the numbers drawn inside it can be read."""
    for rank in range(ATOMS):
        total = jnp.where(rank < end, body(rank, total), total)
    return total


def test_atoms_accelerate_by_interaction_and_bond(monkeypatch):
    monkeypatch.setattr(jax.lax, "fori_loop", unrolled)
    branches = {"unclamped", "outside", "progress"}
    assert_follows(ASO(population_size=ATOMS), reference, branches, budget=100)
