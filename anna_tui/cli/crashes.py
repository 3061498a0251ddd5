"""Takes the values out of whatever Python or a library would print about a crash."""

import logging
import sys
import threading
from contextlib import suppress

from anna_tui.errors import crash_report, full_report


def report_without_values() -> None:
    """Installs the hooks that report a crash, for the rest of this process."""
    sys.excepthook = lambda _, error, __: _report(error)
    threading.excepthook = lambda failure: _report(failure.exc_value)
    sys.unraisablehook = lambda failure: _report(failure.exc_value)
    if logging.lastResort:
        logging.lastResort.addFilter(_without_values)


def _report(error: BaseException | None) -> None:
    if not isinstance(error, KeyboardInterrupt | SystemExit):
        with suppress(OSError):  # the terminal has gone
            print(full_report(error), file=sys.stderr, flush=True)


def _without_values(record: logging.LogRecord) -> bool:
    """Reduces a log record to its place. Those of asyncio quote results and arguments."""
    if getattr(record, "has_no_values", False):  # the proxy has seen to it
        return True
    error = record.exc_info[1] if record.exc_info else None
    where = f"{record.name} logged a problem at {record.filename}:{record.lineno}"
    record.msg = f"anna: {where}: {crash_report(error)}" if error else f"anna: {where}"
    record.args = record.exc_info = record.exc_text = None
    return True
