import io

import jax
import numpy as np
import pandas as pd
import pytest

from jaxmh import Algorithm, classical
from jaxmh.cli.main import main
from jaxmh.engine.keys import make_key
from jaxmh.problems import classical_names
from jaxmh.studies import audit_origin_bias, origin_bias

SMALL = {"dim": 4, "runs": 4, "budget": 600}


class Walk(Algorithm):
    """Samples around the best point, after moving it towards the origin by the share `pull`."""

    pull: float = 0.0

    def step(self, key, state, evaluate):
        noise = jax.random.uniform(key, state.population.position.shape) - 0.5
        reach = (state.upper - state.lower) * 0.7**state.iteration
        return evaluate(state, (1 - self.pull) * (state.best.position + reach * noise))[0]


@pytest.fixture(autouse=True)
def _three_functions(monkeypatch):
    monkeypatch.setattr(origin_bias, "classical_names", lambda: ["sphere", "ackley", "quartic"])
    monkeypatch.setattr("jaxmh.engine.enable_persistent_cache", lambda: None)


def test_the_three_verdicts_and_the_ratios(tmp_path):
    walks = {"fair": Walk(), "slight": Walk(pull=1e-6), "strong": Walk(pull=0.9)}
    table = audit_origin_bias(walks, **SMALL, path=tmp_path)
    assert table["verdict"].tolist() == ["unbiased", "origin-dependent", "biased"]
    assert table["same_path"].tolist() == [True, False, False]

    runs = pd.read_csv(tmp_path / "runs.csv").query("algorithm == 'strong'")
    error = runs.groupby("problem")["error"].mean().clip(lower=1e-8)
    for column, suffix in {"diagonal": "-diagonal", "random_signs": "-shifted"}.items():
        ratios = [error[name + suffix] / error[name] for name in ("sphere", "ackley", "quartic")]
        assert table.loc["strong", column] == pytest.approx(np.prod(ratios) ** (1 / 3))


@pytest.mark.usefixtures("x64")
def test_the_suite_holds_the_classical_functions(monkeypatch):
    monkeypatch.setattr(origin_bias, "classical_names", classical_names)
    x, key = np.random.default_rng(0).uniform(-1, 1, (3, 4)), make_key(0)
    suite = origin_bias._suite(4, True)
    expected = jax.jit(lambda: [classical(n, 4, True).objective(x, key) for n in classical_names()])
    call = jax.jit(lambda objective: objective(x, key))
    np.testing.assert_allclose([call(p.objective) for p in suite], expected(), rtol=1e-12)


def test_the_command_audits_a_built_in_algorithm(capsys):
    flags = [f"--{name}={value}" for name, value in SMALL.items()]
    assert main(["audit", "cdo", "--csv", *flags]) == 0
    table = pd.read_csv(io.StringIO(capsys.readouterr().out))
    assert table[["algorithm", "same_path", "verdict"]].to_numpy().tolist() == [
        ["cdo", False, "biased"]
    ]


def test_a_binary_algorithm_is_refused():
    with pytest.raises(ValueError, match="bpso searches over bits"):
        audit_origin_bias(["de", "bpso"])
