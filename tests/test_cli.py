"""What the commands share: their flags, and how they print."""

import os
import subprocess
import sys

import pytest

from tests.support import TOPICS, claims, write_csv


def test_a_label_is_printed_as_text_on_one_line(cli, tmp_path):
    topics = {"\x1b[2Jfalse": TOPICS["false"], "half\ntrue": TOPICS["true"]}
    printed = cli("data", "check", write_csv(tmp_path / "rows.csv", claims(30, topics=topics))).out
    assert "\x1b" not in printed
    assert "\\x1b[2Jfalse" in printed and "half true" in printed


def test_data_check_reads_dotted_flags_as_other_commands_do(cli, tmp_path):
    rows = [row | {"site": f"site {number % 10}"} for number, row in enumerate(claims(60))]
    flags = ("--group_column", "site", "--data.corpora.table.split.test_groups", "[site 0, site 1, site 2]")
    printed = cli("data", "check", write_csv(tmp_path / "rows.csv", rows), *flags).out
    (counts,) = (words for line in printed.splitlines() if (words := line.split())[:1] == ["examples"])
    assert counts[-2:] == ["18", "60"]


def test_a_text_that_starts_with_dashes_is_no_config_key(cli, trained):
    text = "--- BREAKING. The bridge is down"
    assert text in cli("explain", trained, text).out


@pytest.mark.parametrize(("name", "folder"), [("liar", "liar"), ("popat", "politifact_popat")])
def test_data_check_finds_a_corpus_by_its_name_in_the_data_root(name, folder, cli, data_root):
    assert cli("data", "check", name, "--data_root", data_root).out == cli("data", "check", data_root / folder).out


def test_a_path_that_the_system_refuses_ends_in_a_message(cli, trained, tmp_path):
    table, long = write_csv(tmp_path / "rows.csv", claims(3)), tmp_path / ("x" * 300)
    assert "File name too long" in cli("fit", "--config", long, fails=True).err
    assert str(table) in cli("predict", trained, table, "-o", table / "below" / "out.csv", fails=True).err


EXITING = """
import atexit, os, threading
from affectnet.cli import main

class Witness:
    def __del__(self, write=os.write):
        write(1, b"teardown")

def run(arguments):
    atexit.register(print, "handler")
    threading.Timer(0.2, print, ["thread"]).start()
    print("command")
    return {status}

witness, main.run = Witness(), run
main.main()
"""


@pytest.mark.parametrize(("status", "expected", "last"), [("0", 0, []), ("3", 3, []), ("1 / 0", 1, ["teardown"])])
def test_the_exit_skips_teardown_and_nothing_else(status, expected, last):
    buffered = os.environ | {"PYTHONUNBUFFERED": ""}
    command = [sys.executable, "-c", EXITING.format(status=status)]
    done = subprocess.run(command, env=buffered, capture_output=True, text=True, timeout=60)
    assert (done.returncode, done.stdout.split()) == (expected, ["command", "thread", "handler", *last])
