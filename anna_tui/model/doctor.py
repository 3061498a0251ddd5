"""What `anna doctor` finds."""

from enum import StrEnum

from msgspec import Struct


class DiagnosisStatus(StrEnum):
    OK = "ok"
    WARNING = "warning"
    PROBLEM = "problem"


class Diagnosis(Struct, frozen=True):
    name: str
    status: DiagnosisStatus
    detail: str
    remedy: str | None = None
