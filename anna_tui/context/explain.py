"""Says in words what a block is, and why it is where it is."""

from anna_tui import display
from anna_tui.model.blocks import Activity, Zone
from anna_tui.model.entries import BlockFlag, BlockState, Entry
from anna_tui.model.parts import Kind, Role
from anna_tui.model.views import ContextView

_TAGS = {
    Kind.SYSTEM: "sys",
    Kind.TOOL_DEFINITION: "tool",
    Kind.REMINDER: "agent",
    Kind.THINKING: "think",
    Kind.TOOL_CALL: "call",
    Kind.IMAGE: "image",
    Kind.DOCUMENT: "doc",
    Kind.SUMMARY: "summ",
    Kind.NOTE: "anna",
    Kind.UNSEEN: "?",
}
_ACTIVITY_TAGS = {
    Activity.READ: "read",
    Activity.EDIT: "edit",
    Activity.SHELL: "shell",
    Activity.SEARCH: "find",
}
_OVERTAKEN = {
    BlockFlag.SUPERSEDED: "The file was read again at turn {}, so this copy sinks.",
    BlockFlag.OUTDATED: "The file was edited at turn {}, so this copy sinks.",
    BlockFlag.CORRECTED: "A correction at turn {} takes it back.",
}


def tag_of(entry: Entry) -> str:
    """A word of at most five letters for the block's kind."""
    if entry.block.kind is Kind.MESSAGE:
        return "user" if entry.block.role is Role.USER else "asst"
    if entry.block.kind is Kind.TOOL_RESULT:
        return _ACTIVITY_TAGS.get(entry.subject.activity or Activity.OTHER, "tool")
    return _TAGS[entry.block.kind]


def is_hidden_thinking(entry: Entry) -> bool:
    return not entry.block.size.characters and entry.block.kind is Kind.THINKING


def title_of(entry: Entry) -> str:
    if entry.block.kind is Kind.UNSEEN:
        return entry.subject.label.partition(":")[0]
    named = entry.block.kind is Kind.TOOL_CALL or entry.subject.activity is Activity.OTHER
    return f"{entry.tool} {entry.subject.label}" if named and entry.tool else entry.subject.label


def reasons(entry: Entry, view: ContextView) -> list[str]:
    """Sentences on why the block is where it is. The first is what decided its zone."""
    flags, age = view.flags_of(entry), max(0, view.now - entry.turn)
    overtaken = [
        text.format(entry.relations.overtaken_at) for flag, text in _OVERTAKEN.items() if flag in flags
    ]
    if entry.block.kind is Kind.NOTE and entry.state is BlockState.QUEUED:
        return ["A note that goes out with the next request."]
    if flags >= {BlockFlag.ABSENT, BlockFlag.SUSPENDED}:
        return ["It could not be sent, and is suspended. `anna notices` says why."]
    found = [*_placement(entry, view, age), *overtaken, *_treatment(entry)]
    if BlockFlag.ABSENT in flags:
        return [*found, "The block itself is not in the request. Anna restates its text there."]
    if BlockFlag.CROWDING in flags:
        found.append("The budget is nearly spent, and this is one of the stalest blocks.")
    if BlockFlag.REDACTED in flags:
        found.append("A secret in it was replaced before it was stored.")
    if entry.relations.references:
        later = display.plural(entry.relations.references, "later block")
        found.append(f"{entry.relations.referred_as} comes up in {later}, which raises its relevance.")
    found.append(
        f"Staleness {display.tokens(entry.staleness)} = {display.plural(age, 'turn')}"
        f" x {display.tokens(entry.tokens)} tokens / relevance {entry.boost:.1f}."
    )
    return found


def _placement(entry: Entry, view: ContextView, age: int) -> list[str]:
    recent = f"the last {display.plural(view.recent_turns, 'turn')}"
    if entry.pin:
        return [f"Pinned to {entry.pin}: it is restated whenever a request no longer holds it."]
    if entry.block.kind is Kind.UNSEEN:
        return ["What anna cannot see has no known place, and is listed in primacy."]
    if BlockFlag.INSTRUCTIONS in entry.flags:
        return ["The system prompt, the tools and the agent's opening instructions are in primacy."]
    if view.zone_of[entry.block.id] is Zone.RECENCY:
        if BlockFlag.ERROR in entry.flags:
            return ["An error that no later run has settled, so it stays in recency."]
        return ["It came after the last turn." if entry.turn > view.now else f"It is from {recent}."]
    if age < view.recent_turns:
        return []
    reason = f"{display.plural(age, 'turn')} old, and recency holds {recent}."
    if BlockFlag.ERROR in entry.flags:
        reason += " Its error was never settled, but is too old to hold it there."
    return [reason]


def _treatment(entry: Entry) -> list[str]:
    if BlockFlag.OMITTED in entry.flags:
        return ["This project's new sessions start without this tool."]
    if BlockFlag.SUSPENDED in entry.flags:
        return ["Its last change or pin could not be sent, and is suspended. `anna notices` says why."]
    if entry.state is BlockState.QUEUED:
        return ["A change to it waits for a moment when it costs no cache."]
    if entry.state is BlockState.KEPT:
        return []
    if entry.block.kind is Kind.THINKING:
        return ["Lost: it was bound to history that has since been changed."]
    return [
        f"It was {entry.state}, from {display.tokens(entry.original_tokens)} tokens. The original is kept."
    ]


def kind_name(entry: Entry) -> str:
    block = entry.block
    if block.kind is Kind.UNSEEN:
        return title_of(entry).lower()
    if is_hidden_thinking(entry):
        return "hidden thinking"
    if block.kind is Kind.MESSAGE:
        return "user message" if block.role is Role.USER else "model reply"
    return block.kind.replace("_", " ")
