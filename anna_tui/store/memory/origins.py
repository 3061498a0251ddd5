"""The columns by which every record of memory points to its block."""

from typing import Any

import msgspec

from anna_tui.model.memory import Origin

ORIGIN = ", ".join(Origin.__struct_fields__)
WIDTH = len(Origin.__struct_fields__)


def as_json(record: Any) -> str:
    return msgspec.json.encode(record).decode()


def marks(count: int) -> str:
    return ", ".join("?" * count)
