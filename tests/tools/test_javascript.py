import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from anna_tui.tools.javascript import tool_calls_in

PIECES = [*"\"'`\\{}[](),:+=\n", "tools.a(", "const ", "a", ".join(", "String.raw`", "${a}", "\\ud83d", "/* "]


@pytest.mark.parametrize(
    ("source", "argument"),
    [
        ('text(await tools.run({cmd: "ls", "wait": 10}))', {"cmd": "ls", "wait": "10"}),
        ("const cmd = 'ls'; tools.run({cmd,})", {"cmd": "ls"}),
        ("const a = 'x', b = a + 'y'; tools.run(b)", "xy"),
        ("tools.run('x' + y)", "x$unknown"),
        (r"tools.run(['a', 'b',].join('\n'))", "a\nb"),
        (r"tools.run(String.raw`a\n`)", r"a\n"),
        (r"const a = 'x'; tools.run(`${a} \${a} ${b}`)", "x ${a} ${b}"),
        ("const a = 'x'; tools.run('${a}')", "${a}"),
        ("// tools.no(1)\n/* don't: tools.no(2) */ tools.run('tools.no(3)')", "tools.no(3)"),
        ("tools.run(computed())", None),
        ("tools.run()", None),
    ],
)
def test_reads_an_argument(source, argument):
    assert tool_calls_in(source) == [("run", argument)]


def test_finds_calls_in_order_and_within_other_values():
    source = "const r = await Promise.all([tools.A('1'), tools.b('2')]); const s = [await tools.c('3')]"
    assert tool_calls_in(source) == [("a", "1"), ("b", "2"), ("c", "3")]


@given(st.text(st.characters(exclude_categories=["Cs"])))
def test_reads_any_json_string(text):
    assert tool_calls_in(f"tools.run({json.dumps(text)})") == [("run", text)]


@given(st.lists(st.sampled_from(PIECES), max_size=40).map("".join))
def test_takes_any_text(source):
    tool_calls_in(source)


@pytest.mark.parametrize("doubling", ["a + a", "`${a}${a}`", "[a, a].join('')", "[a, a]"])
def test_doubling_stays_small(doubling):
    [(_, text)] = tool_calls_in("let a = 'x';" + f"var a = {doubling};" * 100 + "tools.run([a].join(''))")
    assert len(text) < 10_000_000
