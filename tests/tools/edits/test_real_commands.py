"""Runs each script, and compares what is read from its text and output with what happened on disk."""

import shutil
import subprocess

import pytest

from anna_tui.tools.call import read_call
from anna_tui.tools.edits.detect import changes_of
from anna_tui.tools.outcome import ToolResult

FILES = {"a.py": "one\ntwo\nthree\n", "lib/b.py": "four\nfive\n"}
DIFF = "--- a/a.py\n+++ b/a.py\n@@ -1,3 +1,3 @@\n one\n-two\n+2\n three\n"
READ = "p = 'a.py'\ns = open(p).read()\n"
SWAP = READ + "open(p, 'w').write(s.replace('two', '2'))\n"
HELPER = """
from pathlib import Path
def swap(name, old, new):
    path = Path(name)
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new, 1))
"""


def python(source):
    return f"python - <<'E'\n{source}\nE\n"


SPELLED_OUT = {
    "heredoc, then a failure": "cat > c.py <<'E'\nx = '$y'\nE\nfalse",
    "append": "cd lib && cat <<E >> b.py\nsix\nE",
    "echo and printf": r"echo six >> a.py; printf '%s = %d\n' x 1 y 2 > c.py",
    "tee": "echo six | tee -a a.py lib/b.py > /dev/null",
    "sed": "sed -i.bak -e 's/two/2/;s/^three$/3/' a.py && rm a.py.bak",
    "sed through a draft": "sed s/two/2/ a.py > a.tmp && mv a.tmp a.py",
    "sed with one file missing": "sed -i.bak s/two/2/ a.py; sed -i.bak s/a/b/ no.py; rm -f a.py.bak",
    "broken sed": "sed -i.bak 's/two/2' a.py && echo six >> lib/b.py; true",
    "perl": "perl -pi -e 's/two/2/' a.py",
    "draft put in place": "echo six > draft.py; mv draft.py lib/c.py",
    "missing folder": "cd no && echo six > c.py; echo six > no/d.py; true",
    "never reached": "false && echo six >> a.py",
    "unbalanced quote": "echo six >> a.py; echo 'a",
    "git apply": f"git apply <<'E'\n{DIFF}E",
    "patch from a pipe": f"cat <<'E' | patch -p1\n{DIFF}E",
    "patch from a draft": f"cat > ../fix.diff <<'E'\n{DIFF}E\npatch -p1 < ../fix.diff",
    "stale patch": f"git apply <<'E'\n{DIFF.replace('two', 'six')}E\ntrue",
    "python": python(SWAP),
    "python -c": f'python -c "{SWAP}"',
    "python from a draft": f"cat > ../fix.py <<'E'\n{SWAP}E\npython ../fix.py",
    "re.sub": python(
        READ + "import re\nwith open(p, mode='w') as f:\n  f.write(re.sub(r'two', '2', s) + 'six')"
    ),
    "python appends": python(
        "import os\nn = 'b'\nprint('six', file=open(os.path.join('lib', f'{n}.py'), 'a'))"
    ),
    "python inserts": python(
        "p = 'a.py'\nrows = open(p).readlines()\nrows.insert(1, 'six\\n')\nopen(p, 'w').writelines(rows)"
    ),
    "helper in a loop": python(
        HELPER + "for f, a, b in [('a.py', 'two', '2'), ('lib/b.py', 'four', '4')]:\n  swap(f, a, new=b)"
    ),
    "dies before writing": python("assert False\n" + SWAP) + "true",
    "dies between writes": python(HELPER + "swap('a.py', 'two', '2')\nswap('lib/b.py', 'six', '6')"),
    "gives up": python("import sys\nif True:\n  sys.exit('anchor not found')\n" + SWAP) + "true",
    "a later script dies": python(SWAP) + python("import sys\nimport absent"),
    "not python": python(SWAP + "def") + "true",
}
BY_FILE = {
    "rm": "rm a.py no.py",
    "mv": "mv a.py lib",
    "cp": "cp no.py d.py; cp lib/b.py c.py",
    "json": python("import json\njson.dump({}, open('c.json', 'w'))"),
    "shutil": python("import os, shutil\nshutil.copy('a.py', 'c.py')\nos.remove('lib/b.py')"),
}


def lines_on_disk(folder):
    return {str(path): set(path.read_text().splitlines()) for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("name", [*SPELLED_OUT, *BY_FILE])
def test_agrees_with_the_disk(name, project):
    script = (SPELLED_OUT | BY_FILE)[name]
    if absent := [
        tool for tool in ("git", "patch", "perl") if f"{tool} " in script and not shutil.which(tool)
    ]:
        pytest.skip(f"needs {absent[0]}")
    (project / "lib").mkdir()
    for file, text in FILES.items():
        (project / file).write_text(text)

    before = lines_on_disk(project)
    run = subprocess.run(["bash", "-c", script], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    after = lines_on_disk(project)
    invocation = read_call("Bash", {"command": script}, str(project))
    found = changes_of(invocation, ToolResult(run.stdout, run.returncode))

    changes = {change.file: change for change in found if change.file.startswith(f"{project}/")}
    assert changes.keys() == {file for file in before | after if before.get(file) != after.get(file)}
    if name in SPELLED_OUT:
        for file, change in changes.items():
            old, new = before.get(file, set()), after[file]
            assert (set(change.added), set(change.removed)) == (new - old, old - new)
