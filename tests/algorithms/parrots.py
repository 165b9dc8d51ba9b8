"""The parrot optimizer and crisscross in plain Python, shared by the tests of PO and ECPO."""

import math

import numpy as np

MOVES = {"forage", "stay", "talk to the flock", "talk aside", "fear"}


def first_moves(run):
    ((pick,),) = run.first_draws
    return [int(4 * share) for share in np.broadcast_to(pick, run.n)]


def parrot_step(run, t, drawn, move, *, moves, memory, greedy):
    """Move every parrot and update `move` in place. Return the draws that are left."""
    levy, (r, coin), (alpha, theta), *drawn = drawn
    normal = drawn.pop(0) if moves == "code" else None
    (pick,), *drawn = drawn
    assert alpha.shape == (() if moves == "code" else (run.n,))
    alpha, theta, pick = (np.broadcast_to(a, run.n) for a in (0.2 * alpha, math.pi * theta, pick))
    u, best, mean, record = run.progress, run.best, run.x.mean(0), run.best_f
    total = t / u  # T

    trial = np.empty_like(run.x)
    for i, j in run.cells():
        x = run.x[i, j]
        if run.branch("forage", move[i] == 0):
            y = (x - best[j]) * levy[i, j] + r[i] * (1 - u) ** (2 * u) * mean[j]
        elif run.branch("stay", move[i] == 1):
            y = x + best[j] * levy[i, j] + (normal[i] * (1 - u) if moves == "code" else r[i])
        elif run.branch("talk to the flock", move[i] == 2 and coin[i] < 0.5):
            y = (x if moves == "code" else 0) + alpha[i] * (1 - u) * (x - mean[j])
        elif run.branch("talk aside", move[i] == 2):
            if moves == "code":
                y = x + alpha[i] * (1 - u) * math.exp(-(i + 1) / (r[i] * total))
            else:
                y = alpha[i] * math.exp(-u / r[i])
        else:
            run.branch("fear")
            pull = r[i] * math.cos(math.pi * u / 2) + math.cos(theta[i]) * u ** (2 / total)
            y = x + pull * (best[j] - x)
        trial[i, j] = y

    x, f = run.evaluate_all(trial)
    for i in range(run.n):
        improved = f[i] < run.f[i]
        if improved or not greedy:
            run.x[i], run.f[i] = x[i], f[i]
        worked = {"none": False, "individual": improved, "global": run.best_f < record}[memory]
        if not run.branch("keep", worked):
            others = [(move[i] + k) % 4 for k in (1, 2, 3)] if memory == "individual" else range(4)
            move[i] = others[int(pick[i] * len(others))]
    return drawn


def _pairs(place):
    shuffled = np.argsort(place)
    return list(zip(shuffled[::2], shuffled[1::2], strict=False))


def crisscross_step(run, drawn, vertical):
    place, (share, stretch), *drawn = drawn
    x, partner = run.x.copy(), {i: k for pair in _pairs(place) for i, k in (pair, pair[::-1])}
    for i, k in sorted(partner.items()):
        r, c = share[i], 2 * stretch[i] - 1
        run.offer(i, r * x[i] + (1 - r) * x[k] + c * (x[i] - x[k]), ties=True)

    z = (run.x - run.lower) / (run.upper - run.lower)
    if vertical == "single":
        ((first, offset, r),) = drawn
        for i in range(run.n):
            j1 = int(first[i] * run.dim)
            j2 = (j1 + 1 + int(offset[i] * (run.dim - 1))) % run.dim
            z[i, j1] = r[i] * z[i, j1] + (1 - r[i]) * z[i, j2]
    else:
        place, (coin,), (r,) = drawn
        for j1, j2 in _pairs(place):
            if not run.branch("idle pair", coin[j1] >= 0.6):
                for i in range(run.n):
                    z[i, j1] = r[i, j1] * z[i, j1] + (1 - r[i, j1]) * z[i, j2]
    run.offer_all(run.lower + z * (run.upper - run.lower), ties=True)
