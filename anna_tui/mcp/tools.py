"""The tools that an agent may call. A docstring here is a description that sits in every context."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from anna_tui.display import one_line
from anna_tui.mcp.format import evidence, hit_lines, record_page
from anna_tui.memory.decisions.brief import item_of
from anna_tui.memory.pitfalls import sentence
from anna_tui.model.checks import CheckKind
from anna_tui.model.decisions import Decider, DecisionScope, DecisionType, Priority
from anna_tui.model.findings import Line
from anna_tui.regexes import Regex
from anna_tui.render import memory
from anna_tui.service import search
from anna_tui.service.decisions import manual
from anna_tui.service.decisions.queries import lessons_like
from anna_tui.service.memory import queries, why
from anna_tui.service.memory.pitfalls import pitfalls_of
from anna_tui.service.reports import lookup
from anna_tui.service.sessions import project_folder
from anna_tui.service.workspace import Workspace

Text = Annotated[str, Meta(min_length=1, max_length=2_000)]
_SHOWN = 5
_LESSONS = 3
_DIFF_LINES = 6
_HITS = 8
_ECHO = Regex(r"anna_+(?:search|record|fetch_original|tried_before)|<anna-memory")


class Asker(Struct, frozen=True):
    """The one project that a call may see, and what the agent says of where it came from."""

    workspace: Workspace
    project: str
    session_id: str | None
    call_id: str | None


class Tool(Struct, frozen=True, forbid_unknown_fields=True):
    """A call to a tool, whose fields are its arguments."""

    async def answer(self, asker: Asker) -> str:
        raise NotImplementedError


class FileHistory(Tool, frozen=True):
    """Past edits to a file, folder or FILE:LINE: why each was made, and what it broke or fixed."""

    path: Text

    async def answer(self, asker: Asker) -> str:
        found = await why.edits_behind(asker.workspace, asker.project, self.path, _SHOWN)
        return evidence(
            (memory.edit_outcome(edit, _DIFF_LINES) for edit in found),
            f"No edit to {one_line(self.path)} is on record.",
        )


class WhatBroke(Tool, frozen=True):
    """Failed tests and other checks, with cause and fix. `about` narrows to a test, file or error."""

    about: Annotated[str, Meta(max_length=2_000)] = ""
    kind: Literal["", "test", "build", "types", "lint", "hook", "ci"] = ""

    async def answer(self, asker: Asker) -> str:
        kind = CheckKind(self.kind) if self.kind else None
        about = self.about.replace(f"{await project_folder(asker.workspace, asker.project)}/", "")
        found = await lookup.related_failures(asker.workspace, asker.project, _SHOWN, text=about, kind=kind)
        nothing = "No such failure is on record." if about or kind else "No failure is on record."
        return evidence(map(memory.summary, found), nothing)


class TriedBefore(Tool, frozen=True):
    """Earlier attempts at a task or change like this one, how they ended, and lessons."""

    text: Text

    async def answer(self, asker: Asker) -> str:
        found = await queries.tried_before(asker.workspace, asker.project, self.text, _SHOWN)
        lessons = await lessons_like(asker.workspace, asker.project, self.text, _LESSONS)
        recorded = [Line(item_of(lesson).text) for lesson in lessons]
        return evidence([recorded, *map(memory.match, found)], "Nothing like that is on record.")


class Pitfalls(Tool, frozen=True):
    """Commands that keep failing in this project, and what worked instead."""

    async def answer(self, asker: Asker) -> str:
        found = await pitfalls_of(asker.workspace, asker.project)
        return evidence([[Line(sentence(each)) for each in found]], "No command keeps failing.")


class Search(Tool, frozen=True):
    """Search this project's past sessions, edits and decisions for all of the words."""

    text: Text

    async def answer(self, asker: Asker) -> str:
        hits = await search.search(asker.workspace, self.text, project=asker.project, limit=3 * _HITS)
        # The best match for any query would be the very call that asks it.
        found = [hit for hit in hits if not _ECHO.search(f"{hit.label} {hit.snippet}")]
        return evidence(map(hit_lines, found[:_HITS]), "Nothing on record has all of those words.")


class Record(Tool, frozen=True):
    """Keep a decision and its reason, or a lesson, for later sessions. `supersedes` is an earlier id."""

    text: Text
    kind: Literal["decision", "lesson"] = "decision"
    supersedes: str = ""

    async def answer(self, asker: Asker) -> str:
        is_lesson = self.kind == "lesson"
        call = asker.call_id and await lookup.calling_block(asker.workspace, asker.project, asker.call_id)
        recorded = await manual.record(
            asker.workspace,
            asker.project,
            self.text,
            author=Decider.AGENT,
            type=DecisionType.LESSON if is_lesson else DecisionType.NOTE,
            session_id=asker.session_id,
            block=call or None,
            priority=None if is_lesson else Priority.MEDIUM,
            scope=DecisionScope.PROJECT,
            supersedes=self.supersedes.strip("[] ") or None,
        )
        return " ".join([f"Recorded as {recorded.decision.id}.", *recorded.warnings])


class FetchOriginal(Tool, frozen=True):
    """The full text of a block that anna dropped or compressed, or any anna record, by id."""

    id: Text
    offset: Annotated[int, Meta(ge=0)] = 0

    async def answer(self, asker: Asker) -> str:
        return record_page(await lookup.fetch(asker.workspace, self.id, asker.project), self.offset)


TOOLS: dict[str, type[Tool]] = {
    "file_history": FileHistory,
    "what_broke": WhatBroke,
    "tried_before": TriedBefore,
    "pitfalls": Pitfalls,
    "search": Search,
    "record": Record,
    "fetch_original": FetchOriginal,
}
