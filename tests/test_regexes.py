import re

import pytest

from anna_tui.regexes import Regex


def test_a_pattern_is_compiled_at_its_first_use_and_with_its_flags():
    broken, word = Regex("("), Regex("a+", re.IGNORECASE)
    assert word.findall("Aa b a") == ["Aa", "a"] and word.search("baa", 2).span() == (2, 3)
    with pytest.raises(re.error):
        broken.match("")
