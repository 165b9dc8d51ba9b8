import os
from pathlib import Path

import pytest


@pytest.fixture
def data_folder():
    if not os.environ.get("JAXMH_DATA"):
        pytest.skip("JAXMH_DATA is not set")
    return Path(os.environ["JAXMH_DATA"])


@pytest.fixture
def save(tmp_path):
    def save(content, name="table.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save
