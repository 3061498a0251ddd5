"""The columns by which every record of memory points to its block."""

from anna_tui.model.memory import Origin

ORIGIN = ", ".join(Origin.__struct_fields__)
WIDTH = len(Origin.__struct_fields__)
