import math

import numpy as np
import pytest

from jaxmh.algorithms import LSRTDE, RDEx
from tests.algorithms.champions import lehmer, other_than, positive_cauchy, weighted
from tests.algorithms.shadow import assert_follows

FIRST = 16


def best_of(x, f, count):
    keep = np.argsort(f, kind="stable")[:count]
    return x[keep], f[keep]


def srtde(run, rdex):
    top, top_f = best_of(run.x, run.f, FIRST)
    x, f = top.copy(), top_f.copy()
    rates, scales, success_rate, pointer, k = np.ones(5), np.ones(5), 0.5, 0, 0
    ordered_share, last_kind, last_f = 0.7, np.zeros(FIRST, bool), np.full(FIRST, np.inf)
    for step, drawn in run.steps():
        (own, lead, first, second, slot), scale_noise, rate_noise, *extra = drawn[:-2]
        (coin, fresh), (forced,) = drawn[-2:]
        n = FIRST if step == 1 else max(4, int(FIRST + (4 - FIRST) * run.progress))
        stay = np.sort(np.argsort(f, kind="stable")[:n])
        x, f, top, top_f, pointer = x[stay], f[stay], top[:n], top_f[:n], pointer % n
        ranking, places, spent = np.argsort(f, kind="stable"), np.arange(n), len(run.points)
        rank_of, outcomes = np.argsort(ranking), []
        for t in range(n):
            i, tau = int(own[t] * n), (spent + t) / run.budget
            ordered = rdex and run.branch("ordered", tau >= 0.7 and extra[0][0][t] < ordered_share)
            if ordered:
                _, u_lead, u_first, u_second, u_slot, u_scale = np.array(extra[0])[:, t]
                count = max(2, int(0.17 * n * (1 - tau / 2)))
                p = weighted(u_lead, count - places[:count], [i])
                r1 = ranking[weighted(u_first, n - places, [rank_of[p]])]
                r2 = weighted(u_second, n - places, [p, r1])
                trio = np.array([top[p], x[r1], top[r2]]), np.array([top_f[p], f[r1], top_f[r2]])
                best, middle, worst = best_of(*trio, 3)[0]
                h = int(u_slot * 6)
                scale = positive_cauchy(u_scale, [*scales, 0.9][h])
                rate = [*rates, 0.9][h] + 0.1 * extra[1][t]
            else:
                p = other_than(lead[t], max(2, int(0.7 * n * math.exp(-7 * success_rate))), [i])
                r1 = ranking[weighted(first[t], np.exp(-3 * places / n), [rank_of[p]])]
                best, middle, worst = top[p], x[r1], top[other_than(second[t], n, [p, r1])]
                scale = 0.4 + 0.25 * math.tanh(5 * success_rate) + 0.02 * scale_noise[t]
                rate = rates[int(slot[t] * 5)] + 0.05 * rate_noise[t]
            v = x[i] + scale * (best - x[i] + middle - worst)
            outside = (v < run.lower) | (v > run.upper)
            run.branch("outside", outside.any())
            v = np.where(outside, run.lower + fresh[t] * (run.upper - run.lower), v)
            crossed = (coin[t] <= rate) | (np.arange(run.dim) == int(forced[t] * run.dim))
            rest = x[i]
            if rdex and run.branch("jitter", extra[2][0][t] < 0.4):
                rest = rest + 0.1 * np.tan(np.pi * (extra[3][0][t] - 0.5))
            point, value = run.evaluate(np.where(crossed, v, rest))
            last_kind[i], last_f[i] = ordered, value
            if value <= f[i]:
                outcomes.append((point, value, f[i] - value, crossed.mean(), scale))

        gain = np.maximum(0, f - last_f[:n])
        both = gain[last_kind[:n]].sum() > 0 and gain[~last_kind[:n]].sum() > 0
        ordered_share = gain[last_kind[:n]].sum() / gain.sum() if both else 0.7
        success_rate = len(outcomes) / n
        if outcomes:
            points, values, gains, realised, used = map(np.array, zip(*outcomes, strict=True))
            written = (pointer + np.arange(len(values))) % n
            x[written], f[written], pointer = points, values, (pointer + len(values)) % n
            top, top_f = best_of(np.vstack([top, points]), np.append(top_f, values), n)
            rates[k] = (rates[k] + lehmer(realised, gains, otherwise=1)) / 2
            scales[k], k = lehmer(used, gains, otherwise=1), (k + 1) % 5


@pytest.mark.parametrize("kind", [LSRTDE, RDEx])
def test_a_whole_run_follows_the_authors_program(kind):
    assert_follows(
        kind(population_size=FIRST),
        lambda run: srtde(run, kind is RDEx),
        {"outside", "ordered", "jitter"} if kind is RDEx else {"outside"},
        budget=200,
        tolerance=1e-4,  # Cauchy draws are made in float32
    )
