import shlex
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from anna_tui.tools.paths import absolute
from anna_tui.tools.shell import commands_in

PIECES = [*" \n'\"\\$(){}<>|&;#`=-", "$(", "<<", "EOF", "cd ", "a", "sh -c ", "env ", "2>&1", '"$(cat <<E\n']


def words(script):
    return [command.words for command in commands_in(script, "/shop")]


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("a 1 && b || c; d | e & f\ng", [["a", "1"], ["b"], ["c"], ["d"], ["e"], ["f"], ["g"]]),
        ("a \\\n  b # c; d", [["a", "b"]]),
        ("a 'x; y' $(b | c) d#e", [["a", "x; y", "$(b | c)", "d#e"]]),
        ("CI=1 env -u HOME A=2 timeout 30s pytest -q", [["pytest", "-q"]]),
        ("if a; then b; fi", [["a"], ["b"]]),
        ("bash -lc 'a && b'", [["a"], ["b"]]),
        ("sh <<E\na\nb\nE", [["a"], ["b"]]),
    ],
)
def test_splits_a_script(script, expected):
    assert words(script) == expected


def test_a_commit_message_may_hold_anything():
    script = """git commit -m "$(cat <<'E'\nsay "a; b)\n\nE\n)" && c"""
    assert [found[0] for found in words(script)] == ["git", "c"]


@pytest.mark.parametrize(
    "text",
    [r"a\ b", r'"a\"b\\c\d"', "'a'\"b\"c", r"$'a\tb\n'", "''", "$v", '"${v}s"', "'$v'", r'"\$v"', "\"'$v'\""],
)
def test_unquotes_as_bash_does(text):
    script = f'v="it\'s"; printf %s {text}'
    real = subprocess.run(["bash", "-c", script], capture_output=True, text=True, check=True).stdout
    assert words(script) == [["printf", "%s", real]]


@pytest.mark.parametrize(
    ("script", "folder"),
    [
        ("cd api && cd ../web; ls", "/shop/web"),
        ("(cd api; make); ls", "/shop"),
        ("cd api; cd -; ls", "/shop"),
        ("pushd api; popd; ls", "/shop"),
        ("D=/tmp/x && cd $D && ls", "/tmp/x"),
        ('cd "$(pwd)/api"; ls', "/shop/api"),
        ("cd ~/other; ls", "~/other"),
    ],
)
def test_follows_the_folder(script, folder):
    assert commands_in(script, "/shop")[-1].folder == folder


def test_reads_redirects_and_operators():
    first, second, third = commands_in("a <in >x 2>errors >>y 2>&1 | b <<< text && c &>z", "")
    assert (first.words, first.reads, first.writes) == (["a"], "in", [("x", False), ("y", True)])
    assert (first.piped, first.guards, second.piped, second.guards) == (True, False, False, True)
    assert (second.stdin, third.writes) == ("text\n", [("z", False)])


@pytest.mark.parametrize("copy", [">&2", "2>&1", ">& 2", '>&"2"', ">&10", "2>&-", "3>&1-", "<&3", "0<&-"])
def test_a_descriptor_is_neither_a_file_nor_an_argument(copy):
    [command] = commands_in(f"a {copy} b", "")
    assert (command.words, command.redirected_files, command.reads) == (["a", "b"], [], None)


@pytest.mark.parametrize("name", ["log", "2.log", "-x", "1/log"])
def test_both_outputs_go_to_a_name_that_is_no_descriptor(name):
    [command] = commands_in(f"a >&{name}", "")
    assert (command.words, command.writes) == (["a"], [(name, False)])


@pytest.mark.parametrize("script", ["[[ a > b ]]", "if (( n > 3 )); then a; fi", "echo $((1 > 2))", "a >&2"])
def test_not_every_angle_writes(script):
    assert not any(command.writes for command in commands_in(script, ""))


def test_here_documents_end_at_their_own_line():
    found = commands_in("a <<'E' && b <<-F\n  E\nx; y\nE\n\tz\n\tF\nc <<G\nunended", "")
    assert [command.stdin for command in found] == ["  E\nx; y\n", "z\n", "unended"]


@pytest.mark.parametrize(
    ("path", "folder", "expected"),
    [("./a/../b", "/shop", "/shop/b"), ("/a", "/shop", "/a"), ("a", "", "a"), ("C:\\a\\b", "D:\\", "C:/a/b")],
)
def test_absolute(path, folder, expected):
    assert absolute(path, folder) == expected


@given(st.lists(st.text()))
def test_undoes_quoting(arguments):
    assert words(shlex.join(["run", *arguments])) == [["run", *arguments]]


@given(st.lists(st.sampled_from(PIECES), max_size=40).map("".join))
def test_takes_any_text(script):
    commands_in(script, "/shop")


@pytest.mark.parametrize("script", ["a=x; " + "a=$a$a; " * 200 + "echo $a", "cd a; " * 5_000])
def test_repetition_stays_small(script):
    last = commands_in(script, "/shop")[-1]
    assert len(last.folder) + len(last.words[-1]) < 2_000
