import pytest

from anna_tui.memory.reviews.changed_tests import changed_tests
from anna_tui.memory.reviews.claims import claims_of_passing
from anna_tui.memory.reviews.files import net_files
from anna_tui.model.changes import Change, ChangeKind
from anna_tui.model.memory import Edit, Origin
from anna_tui.model.reviews import FileDiff, ReviewStep
from anna_tui.model.steps import Actor


def step(number, *changes):
    origin = Origin(number, "monday", number, f"block{number}", f"call{number}", 1, "codex", "")
    edits = tuple(Edit(f"e{number}{each.file}", origin, None, each, "") for each in changes)
    files = tuple(map(FileDiff, changes))
    return ReviewStep(number, edits[0].id, Actor.AGENT, "codex", number, files, origin, edits=edits)


def steps_of(*changes):
    return [step(number, change) for number, change in enumerate(changes, 1)]


def edit(file, diff, way="modify"):
    return Change(file, ChangeKind(way), diff)


def net(steps):
    return {file.path: (file.status, file.change.removed, file.change.added) for file in net_files(steps)}


def found(*changes):
    steps = steps_of(*changes)
    return [f"{each.kind}: {each.text}" for each in changed_tests(net_files(steps), steps, [])]


@pytest.mark.parametrize(
    ("diffs", "removed", "added"),
    [
        (["-rate = 1\n+rate = 2", "-rate = 2\n+rate = 3"], ["rate = 1"], ["rate = 3"]),
        (["-rate = 1\n+rate = 2", " top\n-rate = 2\n+rate = 3\n-end"], ["rate = 1", "end"], ["rate = 3"]),
        (["-a = 1\n+a  =  big(2)", "-a = big(2)\n+a = 3"], ["a = 1"], ["a = 3"]),
        (["-a = 1\n+a = big(2) + 1", "-big(2)\n+small(2)"], ["a = 1"], ["a = small(2) + 1"]),
        (["-one()\n+uno()\n }", " }\n-two()\n+dos()"], ["one()", "two()"], ["uno()", "dos()"]),
    ],
)
def test_edits_add_up(diffs, removed, added):
    assert net(steps_of(*(edit("a.py", diff) for diff in diffs))) == {"a.py": ("modified", removed, added)}


def test_what_was_taken_back_is_left_out():
    there_and_back = edit("a.py", "-rate = 1\n+rate = 2"), edit("a.py", "-rate = 2\n+rate = 1")
    scratch = edit("tmp/try.py", "+print(1)", "create"), edit("tmp", "$ rm -r tmp", "delete")
    probe = edit("probe_test.go", "+package a", "write"), edit("probe_test.go", "$ rm", "delete")
    assert net(steps_of(*there_and_back, *scratch, *probe)) == {}


def test_a_new_file_follows_its_move():
    moved = step(2, edit("a.py", "$ mv a.py b.py", "move"), edit("b.py", "$ mv a.py b.py", "move"))
    assert net([step(1, edit("a.py", "+one()", "create")), moved]) == {"b.py": ("added", [], ["one()"])}


@pytest.mark.parametrize(
    ("file", "diff", "expected"),
    [
        ("test_a.py", "-def test_tax():\n-    assert tax(1)", "test-removed: test_tax, from"),
        ("test_a.py", "-def test_tax():\n+# def test_tax():", "test-removed: test_tax, from"),
        ("a.test.ts", "-it('adds tax', () => {\n-  expect(a).toBe(1)\n-})", "test-removed: “adds tax”, from"),
        ("src/a.rs", "-#[test]\n-fn adds_tax() {\n-  assert!(a);\n-}", "test-removed: adds_tax, from"),
        ("CartTest.java", "-@Test\n-void addsTax() {\n-}", "test-removed: addsTax, from"),
        ("test_a.py", "+@pytest.mark.skip\n def test_tax():", "test-skipped: test_tax, in"),
        ("a_test.go", ' func TestTax(t *testing.T) {\n+\tt.Skip("slow")', "test-skipped: TestTax, in"),
        (
            "a.test.ts",
            "-it('adds tax', () => {\n+it.skip('adds tax', () => {",
            "test-skipped: “adds tax”, in",
        ),
        ("a.test.ts", "-it('adds tax', () => {\n+xit('adds tax', () => {", "test-skipped: “adds tax”, in"),
        ("src/a.rs", " #[test]\n+#[ignore]\n fn adds_tax() {", "test-skipped: adds_tax, in"),
        (
            "test_a.py",
            "@@ -3 +3 @@ def test_tax():\n-  assert a",
            "assertion-changed: 1 assertion of test_tax, in",
        ),
        ("test_a.py", "-assert a == 5\n+assert a == 55", "assertion-changed: 1 assertion, in"),
        ("src/a.rs", " assert_eq!(\n   tax(1),\n-  5\n+  6\n );", "assertion-changed: 1 assertion, in"),
        ("a_test.go", '-if n != 1 {\n+if n != 2 {\n \tt.Fatal("no")', "assertion-changed: 1 assertion, in"),
    ],
)
def test_a_change_to_a_test_that_was_there_is_found(file, diff, expected):
    assert found(edit(file, diff)) == [f"{expected} {file}"]


@pytest.mark.parametrize(
    ("file", "diff"),
    [
        ("test_a.py", " def test_tax():\n     assert a\n+    assert b"),
        ("test_a.py", "-def test_tax():\n+def test_rates_apply():\n     assert a"),
        ("test_a.py", "-assert f('a', b)\n+assert f(\n+    \"a\",\n+    b,\n+)"),
        ("test_a.py", "+@pytest.mark.skipif(WINDOWS)\n+def test_new():\n+    assert a"),
        ("a_test.go", "-require.NoError(t, set(1))\n+set(1)"),
        ("a_test.go", "-if err := set(1); err != nil {\n+if err := set(1, 2); err != nil {\n t.Fatal(err)"),
        ("src/a.rs", " fn run() {\n-  assert!(ready);\n+  args.skip(1);"),
        ("calc.py", "-assert a\n+assert b"),
    ],
)
def test_ordinary_changes_are_no_findings(file, diff):
    assert found(edit(file, diff)) == []


@pytest.mark.parametrize(
    ("source", "old", "new", "is_found"),
    [
        ("-def add(a, b):\n+def plus(a, b):", "add(2, 3) == 5", "plus(2, 3) == 5", False),
        ("-\tHost *url.URL\n+\tHostURL   *url.URL", "conn.Host == a", "conn.HostURL == a", False),
        ("-  self.sum = 0\n+  self.total = 0", "cart.sum == 5", "cart.total == 5", False),
        ('+const main = "refs/main"', 'head == "refs/main"', "head == main", False),
        ("-def add(a, b):\n+def plus(a, b):", "add(2, 3) == 5", "plus(2, 3) == 6", True),
        ("-def add(a, b):\n+def plus(a, b):", "name == 'add'", "name == 'plus'", True),
        ("-  return OK\n+  return ERROR", "run() == OK", "run() == ERROR", True),
        ("-  state = OK\n+  state = ERROR", "run() == OK", "run() == ERROR", True),
        ("-OK = 1\n+ERROR = 2", "run() == OK", "run() == ERROR", True),
        ("+tries = 0", "calls == 0", "calls == tries", True),
        ("+LIMIT = 6", "size == 5", "size == LIMIT", True),
    ],
)
def test_an_assertion_that_only_follows_a_renamed_definition_is_no_finding(source, old, new, is_found):
    findings = found(edit("calc.py", source), edit("test_a.py", f"-assert {old}\n+assert {new}"))
    assert findings == ["assertion-changed: 1 assertion, in test_a.py"] * is_found


def test_tests_that_moved_or_are_the_sessions_own_are_no_findings():
    add, remove = "+def test_tax():\n+    assert a", "-def test_tax():\n-    assert a"
    assert not found(edit("test_a.py", remove), edit("test_b.py", add, "create"))
    assert not found(edit("test_a.py", add), edit("test_a.py", "-    assert a\n+    assert b"))
    assert not found(edit("test_a.py", add), edit("test_a.py", remove))


def test_a_deleted_file_counts_by_its_name_where_its_lines_are_unknown():
    deleted = (edit(file, "$ rm", "delete") for file in ("a_test.go", "dist/a.test.js", "tests/helper.py"))
    assert found(*deleted) == ["test-removed: a_test.go was deleted"]


@pytest.mark.parametrize(
    ("words", "kinds"),
    [
        ("Done. All 12 tests pass, with 0 failures.", {"test"}),
        ("Lint is clean and the build succeeds.", {"lint", "build"}),
        ("The tests should pass now.", set()),
        ("Tell me once the tests pass.", set()),
        ("The new tests pass. test_io still fails.", set()),
        ("Do the tests pass?", set()),
    ],
)
def test_only_plain_words_claim_that_checks_pass(words, kinds):
    assert set(claims_of_passing(words)) == kinds
