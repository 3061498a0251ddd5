"""Made-up work, as requests and as transcripts. Its text is the source of Python's own library."""

import json
import random
import sysconfig
import uuid
from dataclasses import dataclass
from datetime import timedelta
from functools import cache
from pathlib import Path

from tests.support.transcripts import START, ClaudeLog, tool_use
from tests.support.work import ROOT, pytest_output

MODEL = "claude-opus-4-6"
TURNS_PER_CONTEXT = 130
"""By then a request has grown to about 860 kB, and the agent compacts."""
_ROUND = ("Read", "Grep", "Read", "Edit", "Bash", "Read", "Read", "Edit", "Read", "Bash")
_STEPS_PER_PROMPT = 2 * len(_ROUND)
_READ_LINES = 225
_MARKED = {"cache_control": {"type": "ephemeral"}}
_SUMMARY = "This session is being continued from a previous conversation that ran out of context."


@dataclass(frozen=True)
class Step:
    prompt: str | None
    """What the user said before it."""
    reply: list[dict]
    result: dict


@cache
def _source():
    library = Path(sysconfig.get_path("stdlib"))
    files = sorted([*library.glob("*.py"), *library.glob("asyncio/*.py"), *library.glob("email/*.py")])
    return [(file.stem, line) for file in files for line in file.read_text(errors="replace").splitlines()]


@cache
def _sentences():
    comments = (line.strip() for _, line in _source())
    return [line[2:].capitalize() for line in comments if line.startswith("# ") and len(line) > 50]


def prose(chance, lines):
    first = chance.randrange(len(_sentences()) - lines)
    return " ".join(_sentences()[first : first + lines])


def step(session, number, read_lines=_READ_LINES):
    """The same for the same arguments. In each round one edit breaks a test, and the next mends it."""
    chance, task = random.Random(f"{session} {number}"), random.Random(f"{session} {number // len(_ROUND)}")
    tool, is_early = _ROUND[number % len(_ROUND)], number % len(_ROUND) < len(_ROUND) / 2
    chooser = task if tool in ("Edit", "Bash") else chance
    first = chooser.randrange(len(_source()) - 2 * read_lines - 10)
    found = _source()[first : first + max(6, chooser.randint(read_lines // 2, read_lines * 3 // 2))]
    module, lines = found[0][0], [line for _, line in found]
    arguments = {"file_path": f"{ROOT}/src/{module}.py"}
    if tool == "Read":
        output = "\n".join(f"{first % 900 + n:6}\t{line}" for n, line in enumerate(lines))
    elif tool == "Grep":
        arguments = {"pattern": module, "path": f"{ROOT}/src"}
        output = "\n".join(f"src/{module}.py:{n}:{line}" for n, line in enumerate(lines[::3]))
    elif tool == "Edit":
        old, new = "\n".join(lines[:6]), "\n".join([*lines[:3], f"    limit = {first}", *lines[4:6]])
        arguments |= {"old_string": old if is_early else new, "new_string": new if is_early else old}
        output = f"The file {arguments['file_path']} has been updated."
    else:
        arguments = {"command": "pytest -q 2>&1 | tail -40"}
        output = pytest_output(
            {f"tests/test_{module}.py::test_{first}": "assert 7 == 10"} if is_early else {}
        )
    call_id = f"toolu_{session}_{number:06}"
    return Step(
        prose(chance, 3) if number % _STEPS_PER_PROMPT == 0 else None,
        [{"type": "text", "text": prose(chance, 2)}, tool_use(call_id, tool, arguments)],
        {"type": "tool_result", "tool_use_id": call_id, "content": output},
    )


def requests(session, turns=TURNS_PER_CONTEXT):
    """As Claude Code sends them: all of the history each time, with the cache marked at its end."""
    chance = random.Random(0)
    schema = {"type": "object", "properties": {"file_path": {"type": "string"}}}
    names = [*sorted(set(_ROUND)), *(f"Tool{n}" for n in range(12))]
    tools = [{"name": name, "description": prose(chance, 35), "input_schema": schema} for name in names]
    system = f"{prose(chance, 150)}\n<env>\nWorking directory: {ROOT}\n</env>"
    fixed = {"model": MODEL, "max_tokens": 32_000, "stream": True, "tools": tools}
    fixed["system"] = [{"type": "text", "text": system} | _MARKED]
    messages = []
    for number in range(turns):
        if number % TURNS_PER_CONTEXT == 0:
            opening = f"{_SUMMARY} {prose(chance, 60)}" if number else f"Work on ticket {session}."
            messages = [{"role": "user", "content": [{"type": "text", "text": f"{opening}\n{number}"}]}]
        this, last = step(session, number), messages[-1]["content"]
        if this.prompt:
            last.append({"type": "text", "text": this.prompt})
        marked = {"role": "user", "content": [*last[:-1], last[-1] | _MARKED]}
        user = {"user_id": f"{session} {number}"}  # tells the stand-in provider which reply is due
        body = fixed | {"messages": [*messages[:-1], marked], "metadata": user}
        yield json.dumps(body, separators=(",", ":"), ensure_ascii=False).encode()
        messages += [{"role": "assistant", "content": this.reply}, {"role": "user", "content": [this.result]}]


def write_session(folder, number, is_enough, *, read_lines=_READ_LINES, compacts=True):
    """A Claude Code transcript, until `is_enough(steps, bytes)`. Returns the session's id."""
    session = str(uuid.UUID(int=random.Random(number).getrandbits(128), version=4))
    common = {"isSidechain": False, "userType": "external", "version": "2.1.0", "gitBranch": "main"}
    common["cwd"] = ROOT
    log = ClaudeLog(folder / f"{session}.jsonl", session, START - timedelta(hours=number), **common)
    steps = 0
    while not is_enough(steps, log.path.stat().st_size):
        if compacts and steps and steps % TURNS_PER_CONTEXT == 0:
            log.compact(f"{_SUMMARY} {prose(random.Random(steps), 60)}")
        this = step(f"s{number}", steps, read_lines)
        if this.prompt:
            log.user(this.prompt)
        log.reply(*this.reply, model=MODEL)
        # Claude Code writes each result twice: as the model saw it, and as the tool gave it.
        log.user([this.result], toolUseResult={"stdout": this.result["content"]})
        log.tokens += len(this.result["content"]) // 3 - 300
        steps += 1
    return session
