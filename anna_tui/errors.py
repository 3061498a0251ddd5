"""The failures that a user is told about in one line, and what may be said of any other.

The message of an error that nobody foresaw can quote a variable, and so a credential or a conversation.
"""

import errno
import traceback
from pathlib import Path

_FRAMES_IN_A_LINE, _FRAMES_IN_FULL, _MOST_ERRORS = 4, 30, 8


class AnnaError(Exception):
    """A failure that the user is told about. Its message names the cause and any remedy."""


class StoreError(AnnaError):
    """The store is locked, full, read-only or damaged."""


class LockedStore(StoreError):
    """Another program holds the store's lock, so waiting may help."""


class NewerStore(StoreError):
    """A newer anna has migrated the store, so this one must not write to it."""


def cause_of(error: BaseException) -> str:
    """An error's cause, in one line that is safe to show and to store."""
    if isinstance(error, AnnaError):
        return str(error)
    if is_about_a_file(error) and isinstance(error, OSError):
        return f"{error.strerror}: {error.filename}" if error.filename else str(error.strerror)
    return crash_report(error)


def is_about_a_file(error: BaseException) -> bool:
    """Whether an error comes from the state of the disk, and is no bug."""
    faults = ("ENOSPC", "EDQUOT", "EFBIG", "EROFS", "EACCES", "EPERM", "EIO", "ENOENT", "EMFILE", "ELOOP")
    return isinstance(error, OSError) and errno.errorcode.get(error.errno or 0) in faults


def crash_report(error: BaseException) -> str:
    """The kind of error and where it arose, without its message or any variable."""
    frames = traceback.extract_tb(error.__traceback__)[-_FRAMES_IN_A_LINE:]
    places = (f"{Path(frame.filename).name}:{frame.lineno}" for frame in reversed(frames))
    return " from ".join([type(error).__name__, *places])


def full_report(error: BaseException | None) -> str:
    """The tracebacks of an error and of those behind it, without their messages or any variable."""
    pending, lines = [error], list[str]()
    for _ in range(_MOST_ERRORS):
        if not pending or (each := pending.pop()) is None:
            continue
        frames = traceback.extract_tb(each.__traceback__)[-_FRAMES_IN_FULL:]
        places = (f"  {frame.filename}:{frame.lineno} in {frame.name}" for frame in frames)
        lines = [*places, type(each).__name__ + _names_in(each), *lines]
        pending += filter(None, (each.__cause__ or each.__context__, *getattr(each, "exceptions", ())))
    closing = f"anna hit a bug: {crash_report(error) if error else 'unknown'}."
    return "\n".join([*lines, f"{closing} This report holds no values, so it is safe to share."])


def _names_in(error: BaseException) -> str:
    """The attribute, variable or module that an error names. That is a part of the program, never data."""
    is_named = isinstance(error, AttributeError | NameError | ImportError)
    return f": {name}" if is_named and (name := getattr(error, "name", None)) else ""
