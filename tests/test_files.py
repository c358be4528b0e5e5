import re
from pathlib import Path

import affectnet
from affectnet.files import replacing


def test_two_writers_of_one_file_each_leave_it_whole(tmp_path):
    path = tmp_path / "scores.jsonl"
    with replacing(path) as slow:
        slow.write("slow " * 10_000)
        with replacing(path) as quick:
            quick.write("quick")
        slow.write("end")
        assert path.read_text() == "quick"

    assert path.read_text() == "slow " * 10_000 + "end"
    assert list(tmp_path.iterdir()) == [path]


def test_the_source_never_asks_pathlib_whether_a_file_is_there():
    """Its answer hides a disk's errors. The entries of a listing or an archive are no paths."""
    sources = Path(affectnet.__file__).parent.rglob("*.py")
    asking = re.compile(r"(?<!entry)\.(exists|is_file|is_dir)\(")
    assert [path for path in sources if asking.search(path.read_text())] == []
