"""How often agents would be briefed, and at what cost: real transcripts replayed in order, into one store.

usage: python -m tests.benchmarks.briefs [--show] FILE...
"""

import asyncio
import sys
import tempfile
from collections import Counter
from pathlib import Path

from anna_tui.config import Config
from anna_tui.context.calibration import calibration_for
from anna_tui.context.models import encoding_of
from anna_tui.machine import tokenizer
from anna_tui.model.briefs import BriefTrigger, Channel, Occasion, ToolUse
from anna_tui.model.parts import KeyedPart, Kind, Role
from anna_tui.model.turns import Source
from anna_tui.service.briefs.select import brief_for, note_given
from anna_tui.service.derive.registry import derive
from anna_tui.service.recording.blocks import new_block, prepare
from anna_tui.service.recording.recorder import Recorder
from anna_tui.service.workspace import open_workspace
from anna_tui.transcripts.transcript import Transcript
from anna_tui.wire.parts import note_part


def steps_of(file):
    transcript, steps = Transcript(file), []
    while not transcript.finished:
        steps += transcript.read_batch()
    return steps


def tokens_of(text, model):
    """As anna would estimate the block for that model."""
    part = note_part(text)
    prepared = prepare(part, model, None, tokenizer.counter(encoding_of(model)))
    return calibration_for(model, None).estimate(new_block("", "", 0, KeyedPart("", part), prepared, 0))


class Session:
    def __init__(self):
        self.seen, self.calls = set(), {}
        self.carried = self.size = 0

    def cues(self, step):
        """What the hooks would have reported before the step's request."""
        facts = step.session
        where = facts.id, facts.agent, facts.folder
        if not self.seen and not facts.parent_id:
            yield BriefTrigger(Occasion.START, *where)
        if step.call and step.call.compacted:
            yield BriefTrigger(Occasion.COMPACTION, *where)
        for part in (each.part for each in (*step.sent, *step.reply) if each.key not in self.seen):
            if part.kind is Kind.TOOL_CALL:
                self.calls[part.call_id] = part
            elif part.kind is Kind.TOOL_RESULT and (call := self.calls.get(part.call_id)):
                use = ToolUse(call.tool, call.arguments, part.text, part.failed, part.call_id)
                yield BriefTrigger(Occasion.TOOL, *where, use=use)
            elif (part.kind, part.role) == (Kind.MESSAGE, Role.USER):
                yield BriefTrigger(Occasion.PROMPT, *where, part.text)
        self.seen |= {each.key for each in (*step.sent, *step.reply)}


async def main(files, show):
    topics, largest, totals, sessions, now = Counter(), Counter(), Counter(), {}, 0
    with tempfile.TemporaryDirectory() as folder:
        async with open_workspace(Path(folder, "context.db"), Config(), lambda: now) as workspace:
            for steps in sorted(map(steps_of, files), key=lambda steps: steps[0].at):
                recorder = Recorder(workspace, Source.TRANSCRIPT)
                for step in steps:
                    now, session = step.at, sessions.setdefault(step.session.id, Session())
                    session.carried *= not (step.call and step.call.compacted)
                    for cue in session.cues(step):
                        if brief := await brief_for(workspace, cue):
                            await note_given(workspace, brief, Channel.HOOK)
                            tokens = tokens_of(brief.text, step.call.model if step.call else "claude")
                            topics[brief.topic] += 1
                            largest[brief.topic] = max(largest[brief.topic], tokens)
                            session.carried += tokens
                            totals["briefed"] += tokens
                            if show:
                                print(
                                    f"{brief.topic}, {cue.session_id[:8]}, {tokens} tokens", cue.prompt[:200]
                                )
                                print(*brief.text.split("\n")[2:-1], "", sep="\n")
                    await recorder.record([step])
                    await derive(workspace, session=step.session.id)
                    if step.call and (usage := step.call.usage):
                        totals.update(turns=1, prompt=usage.prompt_tokens, carried=session.carried)
                        totals["new"] += max(0, usage.prompt_tokens - session.size)
                        session.size = usage.prompt_tokens
    given, turns = topics.total(), totals["turns"]
    print(f"{given} briefs in {turns:,} turns: {100 * given / turns:.1f} per 100")
    print(f"{totals['briefed'] / totals['new']:.2%} of the tokens that entered a context")
    print(f"{totals['carried'] / totals['prompt']:.2%} of all prompt tokens")
    for topic, count in topics.most_common():
        print(f"{topic}: {count}, the largest of {largest[topic]} tokens")


if __name__ == "__main__":
    asyncio.run(main([Path(each) for each in sys.argv[1:] if each != "--show"], "--show" in sys.argv))
