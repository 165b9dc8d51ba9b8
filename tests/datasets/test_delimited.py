import bz2
import gzip
import lzma

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

from jaxmh.datasets import grid, read_frame

CLEAN = "size,count,kind\n1234.5,3,oak\n-0.25,,red elm\n7.5,12,oak\n2.5,4,oak\n"
TABLE = pd.DataFrame(
    {
        "size": [1234.5, -0.25, 7.5, 2.5],
        "count": [3, np.nan, 12, 4],
        "kind": ["oak", "red elm", "oak", "oak"],
    }
)
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
SAVED_AS = {
    "clean": CLEAN,
    "byte order mark": "\ufeff" + CLEAN,
    "windows": CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", " | "),
    "blanks": CLEAN.replace(",,", ",NA,").replace(",", "   ").replace("red elm", '"red elm"'),
    "decimal commas": GERMAN,
    "thousands points": GERMAN.replace("1234", "1.234"),
    "thousands commas": CLEAN.replace("1234.5", '"$1,234.50"'),
    "percent": CLEAN.replace("-0.25", "\u221225%"),
    "accounting": CLEAN.replace("-0.25", "(0.25)"),
    "question mark": CLEAN.replace(",,", ", ?,"),
    "dash": CLEAN.replace(",,", ",-,"),
    "spreadsheet error": CLEAN.replace(",,", ",#DIV/0!,"),
    "title": "Trees, 2024\n\n" + CLEAN,
    "padded titles": "Trees;;\nSaved;2024-01-31;\n;;\n" + GERMAN,
    "separator line": "sep=;\n" + GERMAN,
    "comments": "# trees, felled, measured, and, counted\n" + CLEAN,
    "empty rows": CLEAN.replace("oak\n", "oak\n,,\n \n"),
    "rule": CLEAN.replace("kind\n", "kind\n-,-,\n"),
    "empty columns": "".join(f",{line},\n" for line in CLEAN.splitlines()),
    "letter case": CLEAN.replace("12,oak", "12,Oak"),
    "full stop": CLEAN.replace("12,oak", "12,oak."),
}


@pytest.mark.parametrize("content", SAVED_AS.values(), ids=SAVED_AS)
def test_every_way_of_saving_gives_the_same_table(save, content):
    assert_frame_equal(read_frame(save(content)), TABLE)


@pytest.mark.parametrize(("suffix", "module"), [("gz", gzip), ("bz2", bz2), ("XZ", lzma)])
def test_compressed(save, suffix, module):
    packed = module.compress(CLEAN.encode())
    assert_frame_equal(read_frame(save(packed, f"t.csv.{suffix}")), TABLE)
    with pytest.raises(ValueError, match="ended before"):
        read_frame(save(packed[:-20], f"t.csv.{suffix}"))


def test_blocks_join_up(save, monkeypatch):
    monkeypatch.setattr(grid, "_BLOCK_CELLS", 6)
    assert_frame_equal(read_frame(save(CLEAN)), TABLE)


@pytest.mark.parametrize(
    ("content", "names", "rows"),
    [
        ("1,2,3\n4,5,6\n", "column_0 column_1 column_2", 2),
        ("1,5;2,5\n3,5;4,5\n", "column_0 column_1", 2),
        ("1,5 2,5\n3,5 4,5\n", "column_0 column_1", 2),
        ("5 Jan 2024\toak\n6 Jan 2024\toak\n", "column_0 column_1", 2),
        ("0,1,2,3\n1,0,0,1\n0,2,1,3\n", "0 1 2 3", 2),
        ("ann,1,2,3\nbob,5,4,6\n", "column_0 column_1 column_2 column_3", 2),
        ("y,n,a\nn,n,b\ny,y,a\n", "column_0 column_1 column_2", 3),
        ("5,,\n1,2,3\n4,5,6\n", "column_0 column_1 column_2", 3),
        ("Felled trees\n1,2\n3,4\n", "column_0 column_1", 2),
        ("sky,wind\nsun,low\nrain,low\n", "sky wind", 2),
        ("0,1,2\n" + "0.5,0.1,0.7\n0.9,0.3,0.4\n" * 3, "0 1 2", 6),
        ("400,410,class\n0.5,0.1,a\n", "400 410 class", 1),
        ("land,2019,2020,size\nA,5,3,1\nB,6,2,1\n", "land 2019 2020 size", 2),
        (",a,b\n0,1.5,2\n1,2.5,3\n", "column_0 a b", 2),
        ("a b\nr1 1.5 2\nr2 2.5 3\n", "column_0 a b", 2),
        ("# made today\n# a b\n1.5 2\n2.5 3\n", "a b", 2),
        ("a,a,a.1,b\n1,2,3,\n", "a a.2 a.1 b", 1),
        ("a\n1\n2\n", "a", 2),
    ],
)
def test_header_is_told_from_data(save, content, names, rows):
    frame = read_frame(save(content))
    assert (list(frame), len(frame)) == (names.split(), rows)


@pytest.mark.parametrize(
    "values", [["0", "1", "2", "3+"], ["AA", "Aa", "aa"], ["AaBb", "aabb"], ["None", "-", "low"]]
)
def test_categories_stay_as_typed(save, values):
    frame = read_frame(save("a,n\n" + "".join(f"{value},1\n" for value in values)))
    assert frame["a"].tolist() == values


def test_long_integers_keep_every_digit(save):
    assert read_frame(save("seed,n\n9007199254740993,1\n"))["seed"][0] == 9007199254740993


@pytest.mark.parametrize(
    ("content", "message", "options", "last"),
    [
        (
            "a,b\n1.5,1\n2.5,1\n3.5,1\nlow,1\n",
            "row 5 has 'low' in column 'a'",
            {"text": "a"},
            "low",
        ),
        ("a,b\n1.5,1\nlow,1\n2.5,1\n3.5,1\n", "row 3 has 'low'", {"missing": ["low"]}, 3.5),
        ('a,b\n12,1\n"1,234",1\n', "decimals or thousands", {"decimal": "."}, 1234),
        ("a;b\n12;1\n1,234;1\n", "decimals or thousands", {"decimal": ","}, 1.234),
        ("a;b\n12;1\n1.234;1\n", "decimals or thousands", {"decimal": ","}, 1234),
        ("a,b\nann,1\nbob,2\nTotal,3\n", "row 4, 'Total'", {"text": ["a"]}, "Total"),
        ("age,3,7,2\n1,2,3,4\n5,6,7,8\n", "header or data", {"header": True}, 5),
        ("a,b\nZürich,1\n".encode("cp1252"), "not utf-8", {"encoding": "cp1252"}, "Zürich"),
        ("a\tb\n5\t1\n".encode("utf-16"), "not utf-8", {"encoding": "utf-16"}, 5),
    ],
)
def test_ambiguity_is_named_and_an_option_settles_it(save, content, message, options, last):
    with pytest.raises(ValueError, match=message):
        read_frame(save(content))
    assert read_frame(save(content), **options).iloc[-1, 0] == last


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no table"),
        ("a,b\n", "no data"),
        ("a,b\n1,2\n\n3,4,5\n6,7\n", "row 4 has 3 cells"),
        ("a b c\n1 2 3\n4 5\n6 7 8\n", "row 3 has 2 cells"),
        ('a,b\n1,x\n2,"y\n3,z\n', "row 3 has a misplaced or unclosed quote"),
    ],
)
def test_broken_files_name_the_cause(save, content, message):
    with pytest.raises(ValueError, match=rf"table\.csv: .*{message}"):
        read_frame(save(content))


@settings(derandomize=True, deadline=None, max_examples=60, database=None)
@given(
    rows=st.lists(
        st.tuples(
            st.floats(allow_nan=False, allow_infinity=False),
            st.integers(-(10**9), 10**9),
            st.sampled_from(["oak", "red elm", 'a "b", c; d', "line\nbreak", "é"]),
        ),
        min_size=1,
        max_size=12,
    ),
    dialect=st.sampled_from([(",", "."), (";", ","), ("\t", "."), ("\t", ","), ("|", ".")]),
    header=st.booleans(),
)
def test_what_pandas_writes_comes_back_exactly(tmp_path_factory, rows, dialect, header):
    table = pd.DataFrame([(0.5, 1, "oak"), *rows], columns=[f"column_{i}" for i in range(3)])
    path = tmp_path_factory.getbasetemp() / "written.csv"
    table.to_csv(path, sep=dialect[0], decimal=dialect[1], header=header, index=False)
    assert_frame_equal(read_frame(path), table, check_exact=True)


@settings(derandomize=True, deadline=None, max_examples=150, database=None)
@given(st.text('ab1.,; \t"#?-\n', max_size=40))
def test_any_text_gives_a_table_or_our_own_message(tmp_path_factory, content):
    path = tmp_path_factory.getbasetemp() / "typed.csv"
    path.write_text(content)
    causes = ("no table", "no data", "row ", "decimals or thousands")
    try:
        sensible = read_frame(path).size > 0
    except ValueError as error:
        sensible = any(cause in str(error) for cause in causes)
    assert sensible
