import math

import numpy as np
import pytest

from jaxmh.algorithms import JSO, LSHADE
from tests.algorithms.champions import lehmer, other_than, positive_cauchy
from tests.algorithms.shadow import assert_follows

FIRST = 12


def shade(run, jso):
    ratio = 1.0 if jso else 1.4
    scales, rates = np.full(5, 0.3 if jso else 0.5), np.full(5, 0.8 if jso else 0.5)
    archive, room, k = [], round(ratio * FIRST), 0
    for step, ((slots, shares, lots), noise, partners, (coin,), (evict,)) in run.steps():
        tau = run.progress
        n = FIRST if step == 1 else math.floor(FIRST + (4 - FIRST) * tau + 0.5)
        room = room if n == FIRST else math.floor(ratio * n + 1e-9)
        keep, archive = np.argsort(run.f, kind="stable")[:n], archive[:room]
        x, f = run.x, run.f = run.x[keep], run.f[keep]
        x, f, pool, settings, trials = x.copy(), f.copy(), [*x.copy(), *archive], [], []
        for i, first, second, forced in zip(range(n), *partners, strict=False):
            h = int(slots[i] * 5)
            mean_scale, mean_rate = (0.9, 0.9) if jso and h == 4 else (scales[h], rates[h])
            scale = positive_cauchy(shares[i], mean_scale)
            rate = 0 if mean_rate < 0 else np.clip(mean_rate + 0.1 * noise[i], 0, 1)
            weight, share = 1, 0.11
            if jso:
                rate = max(rate, 0.7 if tau < 0.25 else 0.6 if tau < 0.5 else 0)
                scale = min(scale, 0.7 if tau < 0.6 else 1)
                weight, share = 0.7 if tau < 0.2 else 0.8 if tau < 0.4 else 1.2, 0.25 - tau / 8
            barred = [i] if jso and tau < 0.5 else []
            leader = other_than(lots[i], max(2, math.floor(share * n + 0.5)), barred)
            plus = other_than(first, n, [i])
            minus = other_than(second, len(pool), [i, plus])
            run.branch("archive used", minus >= n)
            v = x[i] + scale * (weight * (x[leader] - x[i]) + x[plus] - pool[minus])
            run.branch("outside", ((v < run.lower) | (v > run.upper)).any())
            v = np.where(v < run.lower, (run.lower + x[i]) / 2, v)
            v = np.where(v > run.upper, (run.upper + x[i]) / 2, v)
            crossed = (coin[i] <= rate) | (np.arange(run.dim) == int(forced * run.dim))
            settings.append((scale, rate))
            trials.append(np.where(crossed, v, x[i]))
        run.offer_all(trials, ties=True)

        winners = np.flatnonzero(run.f < f)
        for i in winners:
            if run.branch("archive full", len(archive) == room):
                archive[int(evict[i] * room)] = x[i]
            else:
                archive.append(x[i])
        if len(winners):
            for memory, values in zip((scales, rates), np.transpose(settings), strict=True):
                new = lehmer(values[winners], (f - run.f)[winners], otherwise=-1)
                memory[k] = (memory[k] + new) / 2 if jso else new
            k = (k + 1) % 5


@pytest.mark.parametrize("kind", [LSHADE, JSO])
def test_a_whole_run_follows_the_authors_program(kind):
    assert_follows(
        kind(population_size=FIRST),
        lambda run: shade(run, kind is JSO),
        {"tie", "archive used", "archive full", "outside"},
        budget=150,
        tolerance=1e-4,  # Cauchy draws are made in float32
    )
