import dataclasses
import re
import subprocess
import sys
from pathlib import Path

import pytest

from jaxmh import algorithms
from jaxmh.algorithms.descriptions import HEADINGS, descriptions
from jaxmh.cli.main import main


@pytest.fixture(autouse=True)
def _no_compilation_cache(monkeypatch):
    monkeypatch.setattr("jaxmh.engine.enable_persistent_cache", lambda: None)


def test_the_docs_page_is_current(capsys):
    assert main(["algorithms", "--markdown"]) == 0
    page = Path(__file__).parents[2].joinpath("docs", "algorithms.md").read_text("utf-8")
    assert page == capsys.readouterr().out, "Run: jaxmh algorithms --markdown > docs/algorithms.md"


def test_every_algorithm_states_its_source_cost_and_departures():
    for entry in descriptions().values():
        assert tuple(entry.sections) == HEADINGS, entry.name
        assert entry.summary.endswith("."), entry.name


def test_every_algorithm_for_real_variables_has_been_audited():
    audited = {name for name, entry in descriptions().items() if entry.audit}
    real = {name for name in algorithms.names() if not algorithms.resolve(name).binary}
    assert audited == real, "Add a row from `jaxmh audit NAME --csv` to origin_bias.csv"


def test_the_listing_has_every_name_and_parameter(capsys):
    assert main(["algorithms"]) == 0
    entries = {entry.split()[0]: entry for entry in capsys.readouterr().out.split("\n\n")}
    assert entries.keys() == {*algorithms.names(), "crisscross"}
    for name in algorithms.names():
        algorithm = algorithms.resolve(name)
        assert algorithm.name == name
        fields = {
            f.name: repr(f.default) for f in dataclasses.fields(algorithm) if f.name[0] != "_"
        }
        assert dict(re.findall(r"^    (\w+) = (\S+)", entries[name], re.MULTILINE)) == fields
    assert "crossover_rate = 0.9  (0 to 1)  CR" in entries["fsde"]
    assert "Origin bias: biased" in entries["gwo"]


def test_names_choose_entries_and_a_misspelt_one_gets_a_hint(capsys):
    assert main(["algorithms", "--short", "GJO_GWO,de", "lshade"]) == 0
    lines = capsys.readouterr().out.splitlines()
    assert [line.split()[0] for line in lines] == ["gjo-gwo", "de", "l-shade"]
    assert main(["algorithms", "fscao"]) == 2
    assert "Did you mean" in capsys.readouterr().err


def test_help_does_not_wait_for_the_heavy_libraries():
    command = [sys.executable, "-X", "importtime", "-m", "jaxmh", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert {"algorithms", "audit"} <= set(done.stdout.split())
    assert not {"jax", "pandas", "scipy", "sklearn"} & set(done.stderr.split())
