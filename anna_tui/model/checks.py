"""What `anna doctor` finds."""

from enum import StrEnum

from msgspec import Struct


class Status(StrEnum):
    OK = "ok"
    WARNING = "warning"
    PROBLEM = "problem"


class Check(Struct, frozen=True):
    name: str
    status: Status
    detail: str
    remedy: str | None = None
