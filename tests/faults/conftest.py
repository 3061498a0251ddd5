import pytest

from anna_tui.context.models import encoding_of
from anna_tui.machine import tokenizer
from tests.faults.processes import Children


@pytest.fixture
def children():
    with Children() as started:
        yield started


@pytest.fixture
def vocabulary(home):
    """Built here, so that a child on a full disk fails on the store and not on this."""
    tokenizer._load_from(tokenizer.paths.cache_folder() / "tiktoken", encoding_of(""))
