import tracemalloc

import pytest

from anna_tui.keywords import Keywords

KEYWORDS = Keywords(["pass", "password", "word", "$", "clé"])


def test_keywords_that_overlap_are_all_found():
    assert KEYWORDS.found_in("my password") == {"pass", "password", "word"}
    assert KEYWORDS.found_in("PASS") == KEYWORDS.found_in("") == set()


def test_any_text_will_do():
    assert KEYWORDS.found_in("la clé \ud83e\0 $") == {"clé", "$"}


@pytest.mark.parametrize("before", range(2**16 - 9, 2**16 + 2))
def test_a_keyword_is_found_anywhere_in_a_long_text(before):
    assert "password" in KEYWORDS.found_in("x" * before + "password" + "x" * 100)


def test_a_text_of_nothing_but_keywords_takes_little_more_memory_than_itself():
    text = "$" * 2**20
    tracemalloc.start()
    found, (_, peak) = KEYWORDS.found_in(text), tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert found == {"$"} and peak < 20 * len(text)
