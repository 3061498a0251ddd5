"""What export, restore and forget do with each table. A test fails if the schema has one that is not here.

Forgetting goes by a table's columns: `session_id`, `project` and `at`. So does a change of a `block_id`.
"""

from enum import Enum, auto

from msgspec import Struct


class Holds(Enum):
    CONVERSATION = auto()
    """Rows that go by block numbers, so that a session's must all come from one store."""
    STEERING = auto()
    """Rows whose order matters, so that they are merged only if one store has all of the other's."""
    RECORDS = auto()
    DERIVED = auto()
    """Not exported, since it is worked out again."""
    INDEX = auto()
    """Not exported. It keeps the words of deleted rows until it is rebuilt."""
    LOCAL = auto()
    """Not exported, since it means something only to this store and its processes."""


class Table(Struct, frozen=True):
    name: str
    holds: Holds
    identity: str = ""
    """If its `id` differs from store to store, the columns by which a row is the same in both."""
    refers: dict[str, str] = {}
    """Its columns that hold such an id, each with the table that it belongs to."""
    on_conflict: str = "DO NOTHING"

    @property
    def is_exported(self) -> bool:
        return self.holds in (Holds.CONVERSATION, Holds.STEERING, Holds.RECORDS)


def _later(column: str, *others: str) -> str:
    updates = ", ".join(f"{each} = excluded.{each}" for each in (column, *others))
    return f"DO UPDATE SET {updates} WHERE excluded.{column} > {column}"


def _all(holds: Holds, names: str) -> list[Table]:
    return [Table(name, holds) for name in names.split()]


_ACTION = "session_id, at, number, type"
_STATES = "'proposed active archived superseded withdrawn'"  # a decision only ever moves to the right

# A table comes after those that it refers to, and an archive before the table that feeds it.
TABLES = (
    Table("sessions", Holds.CONVERSATION),
    Table("contents", Holds.RECORDS, "hash"),
    Table("blocks", Holds.CONVERSATION),
    Table("versions", Holds.CONVERSATION, refers={"content_id": "contents"}),
    Table("turns", Holds.CONVERSATION),
    Table("copies", Holds.CONVERSATION),
    Table("action_history_archive", Holds.CONVERSATION, _ACTION),
    Table("action_history", Holds.CONVERSATION, _ACTION),
    Table("session_metadata", Holds.CONVERSATION),
    Table(
        "directives",
        Holds.STEERING,
        "session_id, at, verb, block_id",
        {"batch": "directives", "target": "directives"},
    ),
    Table("insertions", Holds.STEERING, "session_id, at, trail", {"directive_ids": "directives"}),
    Table("rewrites", Holds.STEERING, "session_id, at, key, effect", {"directive_id": "directives"}),
    Table("side_calls", Holds.RECORDS, "session_id, at, message_id"),
    Table("allowance_levels", Holds.RECORDS),
    Table("notices", Holds.RECORDS, "at, text"),
    Table("corrections", Holds.RECORDS, "at, run_id"),
    Table("briefs", Holds.RECORDS, "session_id, at, topic"),
    Table("brief_items", Holds.RECORDS, refers={"brief_id": "briefs"}),
    Table(
        "decisions",
        Holds.RECORDS,
        on_conflict="DO UPDATE SET state = excluded.state"
        f" WHERE instr({_STATES}, excluded.state) > instr({_STATES}, state)",
    ),
    Table("decision_events", Holds.RECORDS, "decision_id, at, act"),
    *_all(Holds.RECORDS, "decision_links decision_ties state_metadata controls trails calibrations files"),
    *_all(Holds.RECORDS, "system_state_log_archive system_state_log command_usage_archive command_usage"),
    Table("user_preferences", Holds.RECORDS, on_conflict=_later("set_at", "value", "set_by")),
    Table("dismissals", Holds.RECORDS, on_conflict=_later("set_at", "is_dismissed")),
    Table("learning_patterns", Holds.RECORDS),
    Table(
        "projects",
        Holds.RECORDS,
        on_conflict="DO UPDATE SET (folder, marks, origin, created, missing_since)"
        " = (excluded.folder, excluded.marks, excluded.origin, excluded.created, NULL)"
        " WHERE missing_since NOT NULL AND excluded.created NOT NULL",
    ),
    Table("worktrees", Holds.RECORDS),
    *_all(Holds.RECORDS, "omissions steps call_spans gaps first_snapshots"),
    Table("proofs", Holds.RECORDS),
    Table("approved_commands", Holds.LOCAL),  # an export must not bring leave to run anything
    Table("forgotten", Holds.RECORDS, on_conflict=_later("until")),
    *_all(Holds.DERIVED, "bookmarks tasks edits test_runs claims reverts breakages roles effects checkouts"),
    *_all(Holds.DERIVED, "decision_bookmarks undecided_breakages instructions states"),
    *_all(Holds.DERIVED, "stumbles successes"),
    *_all(Holds.LOCAL, "backlogs copy_bookmarks latest_snapshots"),
    *_all(Holds.LOCAL, "signals launches"),
    *_all(Holds.INDEX, "edit_words action_words"),
    *_all(Holds.LOCAL, "search_words search_progress decision_rows leases handed_pins older_records"),
)
EXPORTED = tuple(table for table in TABLES if table.is_exported)
