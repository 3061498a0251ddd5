"""An agent at work on a small Python project, written down as its transcript."""

import json
from datetime import UTC, datetime, timedelta
from itertools import count

from anna_tui.service.imports.importer import import_paths
from anna_tui.service.memory.queries import latest_edits, what_broke
from tests.support.transcripts import START, ClaudeLog, CodexLog

ROOT = "/srv/shop"
GOOD, BAD = "return price * count", "return price + count"
TOTAL = "tests/test_cart.py::test_total"
JUST_NOW = (datetime.now(UTC) - START) // timedelta(hours=1) - 1
"""The `hours` of work that a command, which goes by the real clock, is to find unexpired."""


def pytest_output(failures=(), passed=5):
    """`failures` maps each test's id to its error."""
    failures = dict(failures)
    lines = ["." * passed + "F" * len(failures) + "    [100%]"]
    if failures:
        lines.append(" FAILURES ".center(70, "="))
        for test, error in failures.items():
            file, name = test.split("::")
            lines += [f" {name} ".center(70, "_"), "", f"E       {error}", "", f"{file}:9: AssertionError"]
        lines.append(" short test summary info ".center(70, "="))
        lines += [f"FAILED {test} - {error}" for test, error in failures.items()]
    return "\n".join([*lines, f"{len(failures)} failed, " * bool(failures) + f"{passed} passed in 0.12s"])


def hook_red(hook, error):
    """What pre-commit prints when one of its hooks refuses."""
    return f"{hook.ljust(73, '.')}Failed\n- hook id: {hook}\n- exit code: 1\n\n{error}"


class Work:
    """Claude Code. Each method that calls a tool returns the call's id."""

    def __init__(self, folder, name="monday", *, hours=0, root=ROOT):
        self.session, self.root = name, str(root)
        self.log = self._log(folder / f"{name}.jsonl", START + timedelta(hours=hours))

    def _log(self, path, start):
        return ClaudeLog(path, self.session, start=start, cwd=self.root)

    def ask(self, request):
        self.log.user(request)

    def say(self, words):
        self.log.reply(words)

    def shell(self, command, output="", failed=False):
        return self.log.tool("Bash", {"command": command}, output, failed)

    def edit(self, file, old, new, says=None, failed=False):
        if says:
            self.say(says)
        arguments = {"file_path": f"{self.root}/{file}", "old_string": old, "new_string": new}
        return self.log.tool("Edit", arguments, "String not found." if failed else "Updated.", failed)

    def create(self, file, content):
        arguments = {"file_path": f"{self.root}/{file}", "content": content}
        return self.log.tool("Write", arguments, f"File created successfully at: {file}")

    def green(self, command="pytest -q 2>&1 | tail -20"):
        return self.shell(command, pytest_output())

    def red(self, test=TOTAL, error="assert 7 == 10", command="pytest -q 2>&1 | tail -20"):
        return self.shell(command, pytest_output({test: error}))

    def break_total(self, request="Speed up the cart."):
        """Returns the culprit."""
        self.ask(request)
        self.green()
        culprit = self.edit("cart.py", GOOD, BAD, "Adding is cheaper than multiplying.")
        self.red()
        return culprit

    def mend_total(self):
        fix = self.edit("cart.py", BAD, GOOD, "A total needs the product, so I'm undoing that.")
        self.green()
        return fix

    async def store(self, workspace):
        report = await import_paths(workspace, [self.log.path])
        assert not report.failures

    async def breakages(self, workspace):
        """Of the whole project, oldest first."""
        await self.store(workspace)
        return (await what_broke(workspace, self.root))[::-1]

    async def outcomes(self, workspace):
        await self.store(workspace)
        return (await latest_edits(workspace, self.root))[::-1]


class CodexWork(Work):
    """Codex, with its JavaScript tool."""

    def _log(self, path, start):
        self._numbers = count(1)
        return CodexLog(path, self.session, start=start, cwd=self.root)

    def ask(self, request):
        self.log.message("user", request)

    def say(self, words):
        self.log.message("assistant", words)

    def script(self, source, printed, status="Script completed"):
        call_id = f"call_{(number := next(self._numbers))}"
        self.log.item(type="custom_tool_call", call_id=call_id, name="exec", input=source)
        self.log.usage(1_000 * number)
        output = f"{status}\nWall time 0.1 seconds\nOutput:\n{printed}"
        self.log.item(type="custom_tool_call_output", call_id=call_id, output=output)
        return call_id

    def shell(self, command, output="", failed=False):
        printed = json.dumps({"exit_code": int(failed), "output": output})
        return self.script(f"text(await tools.exec_command({json.dumps({'cmd': command})}));", printed)

    def edit(self, file, old, new, says=None, failed=False):
        if says:
            self.say(says)
        patch = f"*** Begin Patch\n*** Update File: {file}\n@@\n-{old}\n+{new}\n*** End Patch\n"
        source = f"text(await tools.apply_patch({json.dumps(patch)}));"
        return self.script(
            source, *(("apply_patch verification failed", "Script failed") if failed else ("{}",))
        )


def culprits(breakage):
    return [suspect.origin.call_id for suspect in breakage.suspects]
