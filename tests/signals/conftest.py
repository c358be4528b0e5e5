import pytest

from tests.layouts.lexicons import write_lexicons


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    folder = tmp_path_factory.mktemp("root")
    write_lexicons(folder / "lexicons")
    return folder
