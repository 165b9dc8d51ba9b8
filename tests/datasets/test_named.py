import csv
import hashlib
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pandas as pd
import pytest

from jaxmh.datasets import dataset_names, identifier_columns, load_dataset, named, read_table

CONTENT = b"id,size,kind\n7,1.5,a\n8,2.5,b\n"


def require(folder, *names):
    """Skip instead of downloading."""
    if not all((folder / named.catalog()[name].file).exists() for name in names):
        pytest.skip(f"{names} not in JAXMH_DATA")


@pytest.mark.parametrize("name", named.catalog())
def test_set_matches_its_published_facts_and_reads_as_a_plain_file(name, data_folder):
    require(data_folder, name)
    if not (data_folder / "catalog.csv").exists():
        pytest.skip("JAXMH_DATA has no catalog.csv")
    with (data_folder / "catalog.csv").open(encoding="utf-8") as file:
        facts = next(row for row in csv.DictReader(file) if row["name"] == name)

    X, y = load_dataset(name.swapcase())
    leaks = 1 if name == "WPBC" else 0
    assert X.shape == (int(facts["rows"]), int(facts["features"]) - leaks)
    counts = y.value_counts().sort_index()
    assert "; ".join(f"{label}={n}" for label, n in counts.items()) == facts["class_counts"]
    assert X.isna().to_numpy().sum() == int(facts["missing_count"])
    assert X.select_dtypes("number").shape[1] == (0 if name == "HouseVotes84" else X.shape[1])

    # Nothing in the hepatitis file tells its label from its other two-valued columns.
    raw_X, raw_y = read_table(data_folder / facts["file"], 0 if name == "hepatitis" else None)
    pd.testing.assert_series_equal(raw_y, y)
    assert identifier_columns(raw_X) == ([raw_X.columns[0]] if facts["drop_indices"] else [])


def test_wpbc_loses_its_id_and_follow_up_time(data_folder):
    require(data_folder, "WPBC")
    X, _ = load_dataset("WPBC")
    assert X.iloc[0, :2].tolist() == [18.02, 27.6]


def test_spectf_is_train_then_test(data_folder):
    require(data_folder, "SPECTF-train", "SPECTF-test")
    X, y = load_dataset("spectf")
    assert X.shape == (267, 44)
    assert y.value_counts().to_dict() == {1: 212, 0: 55}
    assert X.iloc[[0, 80], 0].tolist() == [59, 67]


def test_unknown_name_lists_the_known():
    assert len(dataset_names()) == 48
    with pytest.raises(ValueError, match=r"'PC9'.*PC1"):
        load_dataset("PC9")


def test_import_leaves_jax_alone():
    code = "import sys, jaxmh.datasets; sys.exit('jax' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.fixture
def site(tmp_path, monkeypatch):
    """A catalog of one set, served from this machine."""
    state = SimpleNamespace(status=200, body=CONTENT, requests=0)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            state.requests += 1
            self.send_response(state.status)
            self.end_headers()
            self.wfile.write(state.body)

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        state.url = f"http://127.0.0.1:{server.server_port}/toy.csv"
        digest = hashlib.sha256(CONTENT).hexdigest()
        entry = named.Entry("uci/toy.csv", len(CONTENT), digest, state.url, 2, "", "", [0])
        monkeypatch.setattr(named, "catalog", lambda: {"Toy": entry})
        monkeypatch.setattr(named.platformdirs, "user_cache_path", lambda _: tmp_path / "cache")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.delenv("JAXMH_DATA", raising=False)
        state.cached = tmp_path / "cache" / "datasets" / "uci" / "toy.csv"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield state
        server.shutdown()


def test_downloads_once_and_repairs_a_damaged_cache(site):
    for _ in range(2):
        X, y = load_dataset("toy")
    assert (X.to_dict("list"), y.tolist()) == ({"size": [1.5, 2.5]}, ["a", "b"])
    assert site.requests == 1
    site.cached.write_bytes(CONTENT.replace(b"1.5", b"9.5"))
    assert load_dataset("toy")[0].iloc[0, 0] == 1.5


@pytest.mark.parametrize(
    ("status", "body"), [(404, b""), (200, CONTENT.upper()), (200, CONTENT + b"9,3.5,c\n")]
)
def test_failed_download_says_what_to_put_where(site, status, body):
    site.status, site.body = status, body
    with pytest.raises(OSError, match="Could not download") as caught:
        load_dataset("toy")
    assert site.url in str(caught.value)
    assert str(site.cached) in str(caught.value)
    assert list(site.cached.parent.iterdir()) == []


def test_own_folder_comes_first_and_is_checked(site, tmp_path, monkeypatch):
    own = tmp_path / "data" / "uci" / "toy.csv"
    own.parent.mkdir(parents=True)
    own.write_bytes(CONTENT)
    monkeypatch.setenv("JAXMH_DATA", str(tmp_path / "data"))
    assert len(load_dataset("toy")[1]) == 2
    own.write_bytes(CONTENT.upper())
    with pytest.raises(ValueError, match="SHA-256"):
        load_dataset("toy")
    assert site.requests == 0
