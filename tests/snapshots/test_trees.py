import pytest

from anna_tui.model.snapshots import FILE_MODE, Merge, SnapshotGone, TreeEntry
from anna_tui.snapshots.merges import merge

pytestmark = pytest.mark.slow
BASE = b"".join(b"line %d\n" % number for number in range(1, 31))


def test_diffs_have_hunks_for_text_and_none_for_binary_files_or_modes(repo):
    repo.write({"logo.png": b"\0a", "run.sh": "true\n", "long.txt": ""})
    before = repo.take()
    repo.write({"calc.py": "diff --git a/1 b/1\n", "logo.png": b"\0b", "long.txt": BASE})
    (repo.top / "run.sh").chmod(0o755)
    assert repo.store.diffs(repo.store.changes(before, repo.take()), most_bytes=40) == {
        "calc.py": "@@ -1 +1 @@\n-one\n+diff --git a/1 b/1\n",
        "logo.png": "",
        "long.txt": "@@ -0,0 +1,30 @@\n+line 1\n+line 2\n",
        "run.sh": "",
    }


def test_a_variant_of_a_tree_is_kept_and_can_be_laid_out(repo, tmp_path):
    repo.write({"a/old.txt": "old\n"})
    tree, new = repo.take().tree, TreeEntry(FILE_MODE, repo.store.write(b"new\n"))
    variant = repo.store.with_entries(tree, {"calc.py": None, "a": new})
    repo.store.lay_out(variant, tmp_path)
    assert {file.name: file.read_text() for file in tmp_path.iterdir()} == {"a": "new\n"}
    assert (repo.store.read_file(tree, "calc.py"), repo.store.read_file(variant, "calc.py")) == (
        b"one\n",
        None,
    )


def test_what_is_not_kept_is_gone_and_is_no_damage(repo, tmp_path):
    with pytest.raises(SnapshotGone):
        repo.store.entries("1" * 40)
    tree = repo.take().tree
    for read in (
        lambda: repo.store.read("1" * 40),
        lambda: repo.store.lay_out("../../HEAD", tmp_path),
        lambda: repo.store.with_entries(tree, {"a": TreeEntry(FILE_MODE, "1" * 40)}),
    ):
        with pytest.raises(SnapshotGone):
            read()
    repo.write({"calc.py": "two\n"})
    assert repo.take().tree != tree and repo.store.has(tree)


@pytest.mark.parametrize("end", [b"\n", b"\r\n"])
def test_a_merge_keeps_both_changes_and_every_other_byte(end):
    base = (b"<<<<<<< \xff\n" + BASE + b"no end").replace(b"\n", end)
    ours, theirs = base.replace(b"line 5", b"ours"), base.replace(b"line 25", b"theirs")
    assert merge(base, ours, theirs) == Merge(ours.replace(b"line 25", b"theirs"))


def test_a_conflict_is_given_by_our_lines():
    ours = BASE.replace(b"line 20\n", b"ours\nmore\n")
    theirs = b"three\nnew\nlines\n" + BASE.replace(b"line 20", b"theirs")
    assert merge(BASE, ours, theirs) == Merge(None, ((20, 21),))


def test_binary_files_merge_only_if_one_side_is_unchanged():
    assert merge(b"\0a", b"\0a", b"\0b") == merge(b"\0a", b"\0b", b"\0a") == Merge(b"\0b")
    assert merge(b"\0a", b"\0b", b"\0c") == Merge(None)
