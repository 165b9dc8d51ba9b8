import gzip
import warnings

import numpy as np
import openpyxl
import pandas as pd
import pytest
import scipy.io
import scipy.sparse
from pandas.testing import assert_frame_equal

from jaxmh.datasets import limits, read_frame, read_table

TABLE = pd.DataFrame(
    {"leaf size": [1.234, np.nan, 0.1 + 0.7], "n": [2, 0, 7], "kind": ["red elm", "oak", None]}
)
ARFF = "@RELATION a b\n@attribute\t'leaf size' real\n@attribute n INTEGER\n"
ARFF += "@attribute kind { oak , 'red elm' } % a note\n@data\n"
MATRIX = np.arange(12).reshape(4, 3) + 0.5
LABELS = np.array([1, 2, 1, 2])


@pytest.mark.parametrize(
    "rows",
    [
        "1.234,2,'red elm'\n% note\n?,0,oak\n0.7999999999999999, 7, ?\n",
        "{0 1.234, 1 2, 2 'red elm'}\n{0 ?}\n{0 0.7999999999999999,1 7,2 ?}\n",
    ],
    ids=["dense", "sparse"],
)
def test_arff(save, rows):
    assert_frame_equal(read_frame(save(ARFF + rows, "t.arff")), TABLE)
    packed = gzip.compress((ARFF + rows).encode())
    assert_frame_equal(read_frame(save(packed, "t.ARFF.gz")), TABLE)


def test_arff_types(save):
    kinds = ["integer", "{0,1}", "{1,2,3}", "date 'yyyy-MM-dd'", "string"]
    header = "".join(f"@attribute a{i} {kind}\n" for i, kind in enumerate(kinds))
    frame = read_frame(save(f"@relation r\n{header}@data\n2.5,1,3,2024-01-31,007\n", "t.arff"))
    assert frame.iloc[0].tolist() == [2.5, 1, "3", "2024-01-31", "007"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (ARFF + "1,2,oak\n1,2,ash\n", "ash not found.*line 7"),
        (ARFF + "1,5%\n", "line 6: 1,5%"),
        (ARFF + "1,many,oak\n", "numerical value, at line 6"),
        (ARFF, "no data"),
        ("@relation r\n@attribute k {" + "a," * 60 + "b c}\n@data\n", "line 2.*quoted"),
        ("a,b\n1,2\n", "layout"),
    ],
)
def test_broken_arff(save, content, message):
    with pytest.raises(ValueError, match=message):
        read_frame(save(content, "t.arff"))


def test_workbook_with_cover_title_and_offset(tmp_path):
    path = tmp_path / "t.xlsx"
    with pd.ExcelWriter(path, engine="openpyxl") as writer:
        pd.DataFrame({"about": ["trees"]}).to_excel(writer, sheet_name="Cover", index=False)
        TABLE.to_excel(writer, sheet_name="Data", index=False, startrow=3, startcol=2)
        writer.sheets["Data"]["A1"] = "Trees"
    assert_frame_equal(read_frame(path), TABLE)
    assert list(read_frame(path, sheet="cover")) == list(read_frame(path, sheet=0)) == ["about"]
    with pytest.raises(ValueError, match=r"no sheet 'x'.*Cover"):
        read_frame(path, sheet="x")


def test_workbook_with_merged_cells_and_numbers_as_text(tmp_path):
    book = openpyxl.Workbook()
    for row in [[], [None, "kind", "a", "b"], [None, "oak", "1,5", 1.234]]:
        book.active.append(row)
    book.active.append([None, None, "2,5", 2])
    book.active.append([None, None, "3,5", 3])
    book.active.merge_cells("B3:B4")
    book.save(tmp_path / "t.xlsx")
    expected = {"kind": ["oak", "oak", None], "a": [1.5, 2.5, 3.5], "b": [1.234, 2, 3]}
    assert_frame_equal(read_frame(tmp_path / "t.xlsx"), pd.DataFrame(expected))


def test_parquet(tmp_path):
    path = tmp_path / "t.parquet"
    TABLE.astype({"kind": "category", "n": "Int64"}).to_parquet(path)
    assert_frame_equal(read_frame(path), TABLE)
    TABLE.set_axis([5, 9, 6]).to_parquet(path)
    assert list(read_frame(path)) == ["column_0", *TABLE]
    others = {"a": [True], "b": pd.to_timedelta(["90s"]), "c": [pd.Timestamp("2024-01-31").date()]}
    pd.DataFrame(others).to_parquet(path)
    assert read_frame(path).iloc[0].tolist() == ["True", 90, "2024-01-31"]
    pd.DataFrame({"a": [[1, 2]]}).to_parquet(path)
    with pytest.raises(ValueError, match="column 'a' holds list"):
        read_frame(path)


@pytest.mark.parametrize(
    "variables",
    [
        {"Y": LABELS, "X": MATRIX},
        {"fea": scipy.sparse.csc_matrix(MATRIX), "gnd": LABELS[:, None], "k": 2, "about": "trees"},
        {"X": MATRIX.T, "y": LABELS},
        {"data": np.column_stack([MATRIX, LABELS])},
        {"trees": {"X": MATRIX, "y": LABELS}},
        {"a": MATRIX[:, 0], "b": MATRIX[:, 1], "c": MATRIX[:, 2], "d": LABELS},
    ],
    ids=["X and Y", "sparse", "turned", "one matrix", "struct", "vectors"],
)
def test_mat(tmp_path, variables):
    scipy.io.savemat(tmp_path / "t.mat", variables, do_compression=True)
    X, y = read_table(tmp_path / "t.mat")
    assert (X.to_numpy().tolist(), y.tolist()) == (MATRIX.tolist(), LABELS.tolist())


@pytest.mark.parametrize("version", ["v7", "v7.3"])
def test_matlab_table(tmp_path, version):
    with warnings.catch_warnings(action="ignore"):
        import matio

        table = TABLE.astype({"kind": "category"})
        matio.save_to_mat(tmp_path / "t.mat", {"trees": table}, version=version)
    assert_frame_equal(read_frame(tmp_path / "t.mat"), TABLE)


def test_mat_asks_when_the_table_is_unclear(tmp_path):
    path = tmp_path / "t.mat"
    kinds = np.array(["oak", "elm", "oak", "ash"], dtype=object)
    scipy.io.savemat(path, {"train": MATRIX, "test": MATRIX[:2], "kind": kinds})
    with pytest.raises(ValueError, match=r"\['train', 'test'\] with sheet="):
        read_table(path)
    assert read_table(path, sheet="train")[1].tolist() == kinds.tolist()
    scipy.io.savemat(path, {"X": MATRIX, "y": np.ones(7)})
    with pytest.raises(ValueError, match="as long as X"):
        read_table(path)


@pytest.mark.parametrize("name", ["t.xlsx", "t.mat", "t.parquet", "t.zip", "t.csv.gz"])
def test_wrong_contents_name_the_file(save, name):
    with pytest.raises(ValueError, match=name):
        read_frame(save("a,b\n1,2\n", name))


def test_small_files_of_enormous_tables_are_refused(save, tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = 1
    book.save(tmp_path / "t.xlsx")
    scipy.io.savemat(tmp_path / "t.mat", {"X": scipy.sparse.csc_matrix((10**6, 1000))})
    header = "".join(f"@attribute a{i} real\n" for i in range(1000))
    sparse = save(f"@relation r\n{header}@data\n" + "{0 1}\n" * 101_000, "t.arff")
    ragged = save("a," * 2000 + "b\n" + "1\n" * 60_000)
    for path in (tmp_path / "t.xlsx", tmp_path / "t.mat", sparse, ragged):
        with pytest.raises(ValueError, match="limit is 100,000,000"):
            read_frame(path)


def test_the_byte_limit_counts_unpacked_contents(save, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_BYTES", 20_000)
    table = pd.DataFrame({"a": ["oak" * 100] * 200})
    table.to_csv(tmp_path / "t.csv.gz")
    table.to_parquet(tmp_path / "t.parquet")
    table.to_excel(tmp_path / "t.xlsx", engine="openpyxl")
    scipy.io.savemat(tmp_path / "t.mat", {"X": np.ones((100, 100))}, do_compression=True)
    for path in tmp_path.iterdir():
        assert path.stat().st_size < limits.MAX_BYTES
        with pytest.raises(ValueError, match="once unpacked"):
            read_frame(path)


def test_formatting_far_from_the_data_does_not_count_as_size(tmp_path):
    book = openpyxl.Workbook()
    for row in [("a", "b"), (1, 2), (3, 4)]:
        book.active.append(row)
    book.active.page_setup.firstPageNumber = 2**32 - 1
    book.active["ZZ1048576"].number_format = "0.00"
    book.save(tmp_path / "small.xlsx")
    assert read_frame(tmp_path / "small.xlsx").shape == (2, 2)
