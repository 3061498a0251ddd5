"""The series behind `anna stats` and the charts."""

from msgspec import Struct


class ActionCount(Struct, frozen=True):
    name: str
    count: int
    successes: int
    failures: int
    seconds: float | None
    """The mean duration, over the actions whose duration is known."""

    @property
    def success_rate(self) -> float | None:
        """The share that succeeded, of the actions that ran to an end."""
        return self.successes / ended if (ended := self.successes + self.failures) else None


class CommandCount(Struct, frozen=True):
    command: str
    source: str
    count: int
    failures: int
    led_to_action: int
    helpful: int


class DayOfUse(Struct, frozen=True):
    day: str
    """The date, in the user's time zone."""
    prompt_tokens: int
    output_tokens: int
    cost: float
    """The dollars spent on the requests whose model has a price."""
    unpriced_requests: int


class ResourcePoint(Struct, frozen=True):
    """Means over a span of time. Memory and disk are the shares in use."""

    at: float
    samples: int
    unhealthy: int
    memory: float | None
    disk: float | None
    load: float | None


class Statistics(Struct, frozen=True):
    actions: list[ActionCount]
    """Commonest first."""
    commands: list[CommandCount]
    days: list[DayOfUse]
    resources: list[ResourcePoint]
