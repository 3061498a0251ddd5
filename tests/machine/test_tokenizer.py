import random
import subprocess
import sys

import pytest
import toktok

from anna_tui import paths
from anna_tui.machine.tokenizer import counter

SCRAPS = [
    "def",
    "total(cart):",
    "return",
    "12345",
    "it's",
    "I'LL",
    "HTTPServer",
    "snake_case",
    "日本語",
    "Ünï",
    "é",
    "🧠",
    "/a/b.py",
    "==",
    "\\",
    "{}",
]
GAPS = ["", " ", "   ", "\n", "\r\n\r\n", "\t", "\u00a0"]
COUNT = """
import os, sys
from anna_tui.machine.tokenizer import counter

assert "tiktoken" not in sys.modules
environment = dict(os.environ)
assert counter("cl100k_base")("Count these words.") == 4
assert os.environ == environment
print("toktok" in sys.modules)
"""


@pytest.fixture
def vocabulary(home, monkeypatch):
    """Its file, in a cache of the test's own."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(home / "cache"))
    return paths.cache_folder() / "cl100k_base.ranks"


def rebuilt_by_new_processes(how_many=1):
    """Whether each needed toktok. Like every test, they can reach no other host."""
    started = [
        subprocess.Popen([sys.executable, "-c", COUNT], stdout=subprocess.PIPE) for _ in range(how_many)
    ]
    said = [process.communicate()[0] for process in started]
    assert not any(process.returncode for process in started)
    return [each == b"True\n" for each in said]


@pytest.mark.parametrize("name", ["o200k_base", "cl100k_base"])
def test_the_counts_are_those_that_the_last_release_stored(name):
    chance = random.Random(0)
    texts = ["".join(chance.choice(SCRAPS) + chance.choice(GAPS) for _ in range(n)) for n in range(400)]
    assert list(map(counter(name), texts)) == toktok.batch_count(texts, name)


def test_special_tokens_lone_surrogates_and_a_million_spaces_are_just_text():
    count = counter("o200k_base")
    assert count("<|endoftext|>") > 1
    assert count("half \ud83e of it") == count("half \ufffd of it")
    assert 1000 < count(" " * 1_000_000) < 20_000


@pytest.mark.slow
def test_processes_that_start_at_once_leave_one_vocabulary_that_the_next_reads(vocabulary):
    assert any(rebuilt_by_new_processes(3))
    assert list(vocabulary.parent.iterdir()) == [vocabulary]
    assert rebuilt_by_new_processes() == [False]


@pytest.mark.slow
def test_a_damaged_vocabulary_is_written_again(vocabulary):
    rebuilt_by_new_processes()
    whole = vocabulary.read_bytes()
    vocabulary.write_bytes(whole[:-100])
    assert rebuilt_by_new_processes() == [True]
    assert vocabulary.read_bytes() == whole


def test_it_counts_where_no_cache_can_be_written(vocabulary, home, monkeypatch):
    (home / "cache").write_text("A file is in the folder's way.")
    monkeypatch.setenv("TIKTOKEN_CACHE_DIR", str(home / "tiktoken"))
    assert rebuilt_by_new_processes() == [True]
    assert not (home / "tiktoken").exists()
