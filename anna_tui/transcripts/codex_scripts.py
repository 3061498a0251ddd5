"""Finds which script Codex is running, since its hooks name only the tools that the script uses."""

import os
from pathlib import Path

from anna_tui.jsonio import as_name, as_object, object_in

_TAIL_BYTES = 2**21


def latest_script(rollout: Path) -> tuple[str, bool] | None:
    """The call id of a rollout's latest script, and whether the model has yet to get its result."""
    with rollout.open("rb") as file:
        file.seek(max(0, file.seek(0, os.SEEK_END) - _TAIL_BYTES))
        lines = file.read().splitlines()
    answered = set()
    for line in reversed(lines):
        if b'"call_id"' in line:
            item = as_object(object_in(line.decode(errors="replace")).get("payload"))
            call_id, kind = as_name(item.get("call_id")), item.get("type")
            if kind == "custom_tool_call_output":
                answered.add(call_id)
            elif call_id and kind == "custom_tool_call":
                return call_id, call_id not in answered
    return None
