import pytest

from anna_tui.memory.text.hunks import narrowed


@pytest.mark.parametrize(
    ("diff", "expected"),
    [
        pytest.param(
            "@@ -4,1 +4,4 @@ def test_old():\n     assert old()\n+\n+def test_new():\n+    pass\n",
            "@@\n+\n+def test_new():\n+    pass",
            id="a new definition is not a change to the one above it",
        ),
        pytest.param(
            "@@ -2,6 +2,6 @@ fn first() {\n }\n \n fn second() {\n-    1\n+    2\n }\n fn third() {\n",
            "@@\n fn second() {\n-    1\n+    2",
            id="neighbours are cut off",
        ),
        pytest.param(
            "@@ -9,3 +9,3 @@ def total():\n     a = 1\r\n-    b = 2\r\n+    b = 3\r\n     c = 4\n"
            "\\ No newline at end of file\n",
            "@@ def total():\n     a = 1\n-    b = 2\n+    b = 3\n     c = 4",
            id="deep in a definition, its heading stays",
        ),
        pytest.param("@@ -1 +1 @@\n-a\n+b\n@@ -9,4 +9,4 @@\n cut\n", "@@\n-a\n+b", id="a hunk that was cut"),
        pytest.param("", "", id="a binary file"),
    ],
)
def test_a_hunk_keeps_only_its_own_context(diff, expected):
    assert narrowed(diff) == expected
