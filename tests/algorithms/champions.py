"""What the plain-Python references of the DE champions share."""

import math

import numpy as np


def other_than(uniform, count, barred):
    allowed = [index for index in range(count) if index not in barred]
    return allowed[int(uniform * len(allowed))]


def weighted(uniform, weights, barred):
    weights = np.where(np.isin(np.arange(len(weights)), barred), 0, weights)
    return int(np.searchsorted(weights.cumsum(), uniform * weights.sum()))


def positive_cauchy(uniform, mean):
    lowest = math.atan(-mean / 0.1)
    return min(1, mean + 0.1 * math.tan(lowest + uniform * (math.pi / 2 - lowest)))


def lehmer(values, gains, otherwise):
    return gains @ values**2 / (gains @ values) if gains @ values > 0 else otherwise
