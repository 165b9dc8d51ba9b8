import numpy as np
import pandas as pd
import pytest

from jaxmh.datasets import identifier_columns, read_table

ROWS = 60
RNG = np.random.default_rng(0)
MEASURED = RNG.normal(size=ROWS)
CLASSES = RNG.integers(0, 2, ROWS)
DISTINCT = RNG.permutation(5000)[:ROWS]
FEATURES = {f"f{i}": RNG.normal(size=ROWS) for i in range(12)}


@pytest.mark.parametrize("target", ["Leaf Size", " leaf_size", "LEAFSIZE", 1, "1", -2, np.int64(1)])
def test_target_by_name_or_position(save, target):
    X, y = read_table(save("a,Leaf Size,class\n1,2,3\n"), target)
    assert (list(X), y.name, y.tolist()) == (["a", "class"], "Leaf Size", [2])


@pytest.mark.parametrize(
    ("target", "message"),
    [
        ("kinds", "Did you mean 'kind'.*'ab', 'AB', 'kind'"),
        (3, "positions 0 to 2"),
        ("Ab", r"any of the columns \['ab', 'AB'\]"),
    ],
)
def test_unknown_target_lists_the_columns(save, target, message):
    with pytest.raises(ValueError, match=message):
        read_table(save("ab,AB,kind\n1,2,3\n"), target)


def test_one_column_is_not_enough(save):
    with pytest.raises(ValueError, match="only the column 'a:b'"):
        read_table(save("a:b\n1:2\n"))


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({"a": MEASURED, "b": CLASSES}, "b"),
        ({"Class": CLASSES, "a": MEASURED, "b": CLASSES}, "Class"),
        ({"sex": CLASSES, "age": DISTINCT, "price": MEASURED}, "price"),
        ({"group": CLASSES, **FEATURES}, "group"),
        ({"a": MEASURED, "b": CLASSES, "id": DISTINCT, "Notes": "seen"}, "b"),
        ({"status": CLASSES, "a": MEASURED, "b": CLASSES}, "b"),
        ({"a": MEASURED, "status": CLASSES, "b": MEASURED}, "status"),
        ({"x": MEASURED, "y": MEASURED, "colour": CLASSES}, "colour"),
        ({"y": MEASURED, "x1": MEASURED, "x2": CLASSES}, "y"),
    ],
)
def test_default_target(save, columns, expected):
    X, y = read_table(save(pd.DataFrame(columns).to_csv(index=False)))
    assert y.name == expected
    assert list(X) == [name for name in columns if name != expected]


@pytest.mark.parametrize(
    ("name", "values", "flagged"),
    [
        ("n", np.arange(ROWS) + 101, True),
        ("n", RNG.permutation(ROWS), True),
        ("who", [f"p{i}" for i in DISTINCT], True),
        ("PatientID", DISTINCT, True),
        ("sample code number", DISTINCT, True),
        ("subject_id", np.repeat(DISTINCT[:30], 2), True),
        ("Unnamed: 0", np.sort(DISTINCT), True),
        ("column_0", DISTINCT + 800_000, True),
        ("column_0", DISTINCT, False),
        ("income", DISTINCT + 800_000, False),
        ("dose", np.sort(DISTINCT), False),
        ("lipid", DISTINCT, False),
        ("body mass index", DISTINCT, False),
        ("copy number", DISTINCT, False),
        ("id", MEASURED, False),
        ("region_id", DISTINCT % 5, False),
        ("city", [f"c{i % 20}" for i in DISTINCT], False),
        ("empty", np.full(ROWS, np.nan), False),
    ],
)
def test_identifiers(name, values, flagged):
    X = pd.DataFrame({name: values, "size": MEASURED})
    assert identifier_columns(X) == [name] * flagged


def test_running_number_is_found_in_any_position():
    X = pd.DataFrame({"size": MEASURED, "n": np.arange(ROWS), "flag": CLASSES.astype(bool)})
    assert identifier_columns(X) == ["n"]
