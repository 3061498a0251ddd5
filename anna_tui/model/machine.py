"""How the machine was doing. None means that it was not measured."""

from enum import StrEnum

from msgspec import Struct


class Health(StrEnum):
    HEALTHY = "healthy"
    DEGRADED = "degraded"
    CRITICAL = "critical"


class Readings(Struct, frozen=True):
    """One sample of the machine. Sizes are in bytes."""

    memory_total: int | None = None
    memory_available: int | None = None
    disk_total: int | None = None
    disk_free: int | None = None
    cores: int | None = None
    load: float | None = None
    uptime: float | None = None
    virtualisation: str | None = None
    login: str | None = None
    boot_id: str | None = None
    packages: int | None = None
    outdated: int | None = None
    failed_probes: tuple[str, ...] = ()
