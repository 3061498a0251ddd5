"""Replays transcripts through the proxy with a 100k budget, with autopilot off and on.

Each turn is sent at its own time, as a Claude Opus 5.5 request with a 5-minute cache, to the strict
stand-in, which bills four characters as a token. The agent does just what it did in the transcript, and
thinking is left out.

usage: python -m tests.benchmarks.autopilot FILE...
"""

import asyncio
import json
import sys
import tempfile
from pathlib import Path

from anna_tui.config import Config
from anna_tui.model.parts import Kind, Role
from anna_tui.service.costs import receipt_for
from anna_tui.service.sessions import get_session
from anna_tui.service.workspace import open_workspace
from anna_tui.transcripts.transcript import Transcript
from tests.support.answers import Say
from tests.support.provider import Provider
from tests.support.proxy import proxy_for

BUDGET = 100_000
MARKED = {"cache_control": {"type": "ephemeral"}}


def turns_in(file):
    """The time of each turn of the main session, its context, and whether it follows a compaction."""
    transcript, context, main = Transcript(file), [], None
    while not transcript.finished:
        for step in transcript.read_batch():
            main = main or step.session.id
            if step.session.id == main:
                context = context[: step.keep] + [each.part for each in step.sent]
                if step.call:
                    yield step.at, context, step.call.compacted
                context = context + [each.part for each in step.reply]


def request_for(context):
    """In the strict order that the stand-in demands, whichever agent the history came from."""
    calls, results = (
        {part.call_id for part in context if part.kind is kind} for kind in (Kind.TOOL_CALL, Kind.TOOL_RESULT)
    )
    outputs = {part.call_id: part for part in context if part.kind is Kind.TOOL_RESULT}
    messages, answers = [{"role": "user", "content": [{"type": "text", "text": "Begin."}]}], []
    for part in context:
        if part.kind is Kind.TOOL_CALL and part.call_id in calls & results:
            arguments = part.arguments if isinstance(part.arguments, dict) else {"input": part.text}
            block = {"type": "tool_use", "id": part.call_id, "name": part.tool, "input": arguments}
            answers.append(outputs[part.call_id])
        elif part.kind in (Kind.TOOL_CALL, Kind.THINKING, Kind.TOOL_RESULT) or not part.text.strip():
            block = None
        else:
            block = {"type": "text", "text": part.text}
        role = "assistant" if part.role is Role.ASSISTANT else "user"
        if (block or answers) and role != messages[-1]["role"] and (block or role == "user"):
            messages.append({"role": role, "content": []})
        if role == "user" and answers:
            messages[-1]["content"] += [
                {
                    "type": "tool_result",
                    "tool_use_id": each.call_id,
                    "content": each.text,
                    "is_error": each.failed,
                }
                for each in answers
            ]
            answers = []
        messages[-1]["content"] += [block] * bool(block)
    if messages[-1]["role"] == "assistant":
        return None
    messages[-1]["content"][-1] |= MARKED
    return {"model": "claude-opus-5-5", "tools": [{"name": "any"}], "messages": messages}


async def replay(file, autopilot):
    now = 0.0

    def clock():
        nonlocal now
        now += 1e-4
        return now

    with tempfile.TemporaryDirectory() as folder, Provider() as provider:
        provider.clock, provider.script = clock, lambda _: Say()
        async with (
            open_workspace(
                Path(folder, "context.db"), Config(budget=BUDGET, autopilot=autopilot), clock
            ) as workspace,
            proxy_for(workspace, provider) as proxy,
        ):
            for at, context, compacted in turns_in(file):
                now, headers = (
                    max(now, at),
                    {"x-claude-code-session-id": "replay", "x-claude-code-request-class": "main"},
                )
                if request := request_for(context):
                    headers |= {"x-claude-code-context-compacted": "auto"} if compacted else {}
                    response, answer = await proxy.post("/v1/messages", json.dumps(request), headers)
                    assert response.status == 200 and not provider.refusals, answer
                    provider.received.clear()
            lines = (await receipt_for(workspace, await get_session(workspace, "replay"))).lines
    return len(lines), max(line.usage.prompt_tokens for line in lines), sum(line.cost for line in lines)


async def main(files):
    print("turns  peak off  peak on  cost off  cost on  ratio  file")
    costs = []
    for file in files:
        (turns, peak_off, off), (_, peak_on, on) = await replay(file, False), await replay(file, True)
        print(
            f"{turns:>5} {peak_off:>9,} {peak_on:>8,} {off:>9.2f} {on:>8.2f} {on / off:>6.2f}  {file.name}",
            flush=True,
        )
        costs.append((off, on))
    off, on = map(sum, zip(*costs, strict=True))
    print(f"{'all':>24} {off:>9.2f} {on:>8.2f} {on / off:>6.2f}")


if __name__ == "__main__":
    asyncio.run(main(map(Path, sys.argv[1:])))
