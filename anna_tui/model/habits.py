"""What anna has learned of the user's ways, and the settings that follow from it."""

from enum import StrEnum
from typing import Any

from msgspec import Struct


class HabitType(StrEnum):
    REPEATED_DIRECTIVE = "repeated_directive"
    REPEATED_PLAN = "repeated_plan"
    AFTER_FAILURE = "after_failure"
    AFTER_DEGRADED = "after_degraded"
    SEQUENCE = "sequence"
    TIME_OF_DAY = "time_of_day"
    PEAK_HOURS = "peak_hours"
    QUIET_HOURS = "quiet_hours"
    EXPERIENCE = "experience"


DOUBTS = ("chance", "ordinary")
"""The flags in a habit's data that say it could be chance, or is what any agent does."""
_BACKGROUND = (
    HabitType.SEQUENCE,
    HabitType.TIME_OF_DAY,
    HabitType.PEAK_HOURS,
    HabitType.QUIET_HOURS,
    HabitType.EXPERIENCE,
)


class HabitStatus(StrEnum):
    OPEN = "open"
    CONFIRMED = "confirmed"
    ACCEPTED = "accepted"
    DISMISSED = "dismissed"


class Recommendation(Struct, frozen=True):
    """A value for a setting. If the setting is a list, a value to add to it."""

    setting: str
    value: str | bool


class Observation(Struct, frozen=True):
    type: HabitType
    key: str
    """What makes it the same habit when it is observed again."""
    data: dict[str, Any]
    confidence: float
    recommendation: Recommendation | None = None


class Habit(Struct, frozen=True):
    id: str
    type: HabitType
    data: dict[str, Any]
    confidence: float
    first_seen: float
    last_confirmed: float
    confirmations: int
    recommendation: Recommendation | None
    status: HabitStatus

    @property
    def is_routine(self) -> bool:
        """Whether it could be chance, or gives nothing to act on. One that the user confirmed never is."""
        if self.status is not HabitStatus.OPEN:
            return False
        return self.type in _BACKGROUND or any(self.data.get(doubt) for doubt in DOUBTS)


class Advice(Struct, frozen=True):
    habit: Habit
    text: str


class SetBy(StrEnum):
    """Where a setting's value comes from. Each overrides those before it."""

    DEFAULT = "default"
    SYSTEM = "system"
    LEARNING = "learning"
    FILE = "config.toml"
    USER = "user"


class Setting(Struct, frozen=True):
    name: str
    type: str
    """`boolean`, `integer`, `number`, `text`, `choice` or `list`."""
    description: str
    choices: tuple[str, ...]
    default: Any
    value: Any
    origin: SetBy = SetBy.DEFAULT
    set_at: float | None = None


class Preference(Struct, frozen=True):
    name: str
    value: Any
    set_at: float
    set_by: SetBy
