"""The process's own memory."""

import ctypes


def return_free_memory() -> None:
    """Has glibc return freed memory to the system. Other C libraries have no such call, and less need."""
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)
