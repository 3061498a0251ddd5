"""The two processes that a large import runs beside its own: one ahead of it, and one behind."""
