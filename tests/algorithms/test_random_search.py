import numpy as np
from scipy import stats

import jaxmh


def test_samples_are_independent_and_uniform_in_the_box():
    points, bounds = [], np.array([(-4.0, 6.0), (100.0, 101.0)])

    def objective(x):
        points.append(x.copy())
        return x.sum()

    jaxmh.minimize(objective, bounds=bounds, algorithm="random", budget=1500, seed=0)
    share = (np.array(points) - bounds[:, 0]) / np.ptp(bounds, axis=1)
    assert len(np.unique(share)) == share.size == 3000
    assert stats.kstest(share, "uniform").pvalue.min() > 0.01
    assert abs(np.corrcoef(share.T)[0, 1]) < 0.08
