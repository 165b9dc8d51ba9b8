import os
import subprocess
import sys

import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.neighbors import KNeighborsClassifier

import jaxmh
from jaxmh.studies.fingerprint import fingerprint

HELPERS = """
OFFSET = 1
def inner(x): return x + OFFSET
def unused(x): return x + 100
def late(x): return x + 2
"""
MAIN = '''
import functools, pathlib, threading
import jax, numpy as np, pandas as pd
import helpers, jaxmh
from jaxmh.engine import Algorithm

SCALE, UNUSED = 3, 200
DATA = np.array([4.0, 4.0])
TABLE = pd.DataFrame({"a": [5.0], "b": ["text"]})
WORDS = {"one", "two", "three", "four"}
FILE = pathlib.Path(__file__).parent / "first.csv"
LOCK, NOISE = threading.Lock(), np.random.default_rng()

class Model:
    weight = 6
    def __init__(self, bias): self.bias = bias
    def __call__(self, x): return self.weight * x + self.bias + self.extra
    @property
    def extra(self): return 7

@functools.cache
def cached(): return 8

def recursive(n, floor=9): return floor if n < 1 else recursive(n - 1)

def make(shift):
    model, batched = Model(10), jax.vmap(functools.partial(lambda a, x: a * x, 11))
    @jax.jit
    def objective(x):
        """Words."""
        from helpers import late
        # A comment.
        used = FILE, WORDS, TABLE, LOCK, NOISE, jaxmh.algorithms.names, [i * 12 for i in x]
        total = SCALE * helpers.inner(x) + DATA + model(x) + cached() + recursive(2)
        return np.sin(total) + late(x) + batched(x) + shift
    return objective

class Mine(Algorithm):
    rate: float = 0.13
    def step(self, key, state, evaluate): return evaluate(state, objective(self.rate))[0]

objective = make(14)
thing = Mine()
'''
SHOW = "\nfrom jaxmh.studies.fingerprint import fingerprint\nprint(fingerprint(thing))\n"


@pytest.fixture
def edited(tmp_path, monkeypatch, capsys):
    def fingerprint_after(old, new):
        folder = tmp_path / str(len(list(tmp_path.iterdir())))
        folder.mkdir()
        (folder / "helpers.py").write_text(HELPERS.replace(old, new))
        (folder / "mine.py").write_text(MAIN.replace(old, new) + SHOW)
        monkeypatch.syspath_prepend(folder)
        __import__("mine")
        del sys.modules["mine"], sys.modules["helpers"]
        return capsys.readouterr().out

    return fingerprint_after


@pytest.mark.parametrize(
    ("old", "new"),
    [
        *[
            (f"{n}", f"{n}1")
            for n in ("= 1", "+ 2", "= 3", "[4.0", "[5.0", "= 6", "return 7", "return 8")
        ],
        *[
            (f"{n}", f"{n}1")
            for n in ("=9", "(10", ", 11", "* 12", "0.13", "(14", '"four', '"text')
        ],
        ("np.sin", "np.cos"),
        ("x + OFFSET", "x - OFFSET"),
        ("n < 1", "n <= 1"),
        ("first.csv", "second.csv"),
        ("a * x, 11))", "a * x, 11), out_axes=1)"),
    ],
)
def test_an_edit_is_noticed(edited, old, new):
    assert old in HELPERS + MAIN
    assert edited(old, new) != edited("", "")


@pytest.mark.parametrize(
    ("old", "new"),
    [("# A comment.", "# Other\n\n# lines."), ('"""Words."""', ""), ("200", "0"), ("100", "0")],
)
def test_comments_unused_code_and_the_folder_do_not_count(edited, old, new):
    assert old in HELPERS + MAIN
    assert edited(old, new) == edited("", "")


def test_another_process_agrees(edited, tmp_path):
    here = edited("", "") + fingerprint(jaxmh.cec2017(29, 10).identity()) + "\n"
    here += fingerprint(jaxmh.algorithms.ECPO()) + "\n"
    code = "from mine import *; print(fingerprint(jaxmh.cec2017(29, 10).identity()));"
    code += "print(fingerprint(jaxmh.algorithms.ECPO()))"
    environment = os.environ | {"PYTHONHASHSEED": "1", "PYTHONPATH": str(tmp_path / "0")}
    there = subprocess.check_output([sys.executable, "-c", code], env=environment, text=True)
    assert there == here


def test_built_in_things_all_differ():
    things = [jaxmh.cec2017(k, 10).identity() for k in (5, 8, 11, 21)]
    things += map(jaxmh.algorithms.resolve, jaxmh.algorithms.names())
    things += [
        KNeighborsClassifier(3),
        KNeighborsClassifier(5),
        pd.Series([1], ["a"]),
        pd.Series([1]),
    ]
    things += [jnp.sin, jnp.cos, jax.vmap(jnp.sin), np.mean, np.median, jax.nn.relu, jax.nn.elu]
    assert len(set(map(fingerprint, things))) == len(things)


values = st.recursive(
    st.none() | st.integers(-2, 2) | st.text("ab", max_size=2),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text("ab", max_size=1), inner),
    max_leaves=5,
)


@given(values, values)
def test_plain_values_agree_only_when_equal(a, b):
    assert (fingerprint(a) == fingerprint(b)) == (repr(a) == repr(b))


def test_one_cell_of_a_large_array_counts_and_its_memory_layout_does_not():
    data = np.arange(1e5).reshape(100, -1)
    before = fingerprint(data)
    assert fingerprint(np.asfortranarray(data)) == before
    data[50, 500] += 1e-9
    assert fingerprint(data) != before
