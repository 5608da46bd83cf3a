import pytest
from Orange.data import Table

import orangecontrib.credal  # noqa: F401  (registers the reader)


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("arff") / "file.arff"

    def read(content):
        if isinstance(content, Table):
            content.save(str(path))
        else:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return Table(str(path))

    return read
