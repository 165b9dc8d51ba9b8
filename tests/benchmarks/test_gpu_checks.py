import jax
import pytest

from benchmarks import gpu

pytestmark = pytest.mark.skipif(jax.default_backend() != "cpu", reason="is about a missing GPU")


def test_without_a_gpu_nothing_is_passed_off_as_a_gpu_result(capsys):
    assert gpu.main([]) == 2
    assert not capsys.readouterr().out


def test_a_failed_check_is_named_and_stops_the_timings(monkeypatch, capsys):
    def a_little_off(function, *arguments):
        return function(*arguments) * (1 + 1e-7)

    first, *_ = gpu.checks([], [gpu.jaxmh.cec2017(1, 2)])
    monkeypatch.setattr(gpu, "checks", lambda *_: [first])
    monkeypatch.setattr(gpu, "on_cpu", a_little_off)
    assert gpu.main(["--cpu", "--functions", "1"]) == 1
    assert "FAILED  cec2017-f1 has the CPU's values" in capsys.readouterr().out


@pytest.mark.slow
def test_a_rehearsal_passes_every_check_and_ends_with_timings(capsys):
    flags = "--cpu --algorithms de --functions 1,5 --runs 30 --budget 600"
    assert gpu.main(flags.split()) == 0
    assert "ns per evaluation" in capsys.readouterr().out
