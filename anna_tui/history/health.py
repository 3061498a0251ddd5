"""What a machine's readings say about it."""

from anna_tui.model.machine import Health, Readings

_GIB = 2**30


def health_of(readings: Readings) -> Health:
    """How healthy the machine is. A disk is short of room only if both its share and its bytes are."""
    memory = _share(readings.memory_available, readings.memory_total)
    disk = _share(readings.disk_free, readings.disk_total)
    free, load = readings.disk_free or 0, (readings.load or 0) / (readings.cores or 1)
    if (memory is not None and memory < 0.05) or (disk is not None and disk < 0.02 and free < _GIB):
        return Health.CRITICAL
    if memory is None or disk is None or memory < 0.15 or (disk < 0.1 and free < 10 * _GIB) or load > 2:
        return Health.DEGRADED
    return Health.HEALTHY


def is_constrained(readings: Readings) -> bool | None:
    if readings.memory_total is None or readings.cores is None:
        return None
    return readings.memory_total <= 2 * _GIB or readings.cores <= 2


def snapshot_of(readings: Readings) -> dict[str, float | str]:
    """The few readings that are kept with an action."""
    measured = {name: getattr(readings, name) for name in ("memory_available", "disk_free", "load")}
    return {"health": health_of(readings)} | {name: n for name, n in measured.items() if n is not None}


def _share(part: int | None, whole: int | None) -> float | None:
    return part / whole if part is not None and whole else None
