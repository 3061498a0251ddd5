"""Reads from a rollout what Codex's hooks leave out: which script is running, and how a command ended."""

import os
from pathlib import Path

from anna_tui.jsonio import as_name, as_object, as_text, object_in, value_at

_TAIL_BYTES = 2**21


def latest_script(rollout: Path) -> tuple[str, bool] | None:
    """The call id of a rollout's latest script, and whether the model has yet to get its result."""
    answered = set()
    for line in reversed(_last_lines(rollout)):
        if b'"call_id"' in line:
            item = as_object(object_in(line.decode(errors="replace")).get("payload"))
            call_id, kind = as_name(item.get("call_id")), item.get("type")
            if kind == "custom_tool_call_output":
                answered.add(call_id)
            elif call_id and kind == "custom_tool_call":
                return call_id, call_id not in answered
    return None


def exit_codes(rollout: Path) -> dict[str, int]:
    """Those of its latest commands, by the ids that hooks give them."""
    lines = (line.decode(errors="replace") for line in _last_lines(rollout) if b'"CommandExecution"' in line)
    items = (as_object(value_at(object_in(line), "payload", "item")) for line in lines)
    return {as_text(item.get("id")): code for item in items if isinstance(code := item.get("exit_code"), int)}


def _last_lines(rollout: Path) -> list[bytes]:
    with rollout.open("rb") as file:
        file.seek(max(0, file.seek(0, os.SEEK_END) - _TAIL_BYTES))
        return file.read().splitlines()
