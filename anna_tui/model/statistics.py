"""The series behind `anna stats` and the charts."""

from msgspec import Struct

from anna_tui.model.allowances import Allowance
from anna_tui.model.money import Spending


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


class Outlay(Spending, frozen=True, omit_defaults=True):
    """What one project, session, model or day cost, or all of them."""

    equivalent_cost: float
    """The part of `cost` that ran on a subscription, and so is only a list-price equivalent."""
    name: str | None = None
    """A project's folder, a session's id, a model, or a date in the user's time zone."""
    title: str | None = None


class ResourcePoint(Struct, frozen=True):
    """Means over a span of time. Memory and disk are the shares in use."""

    at: float
    samples: int
    unhealthy: int
    memory: float | None
    disk: float | None
    load: float | None


class Statistics(Struct, frozen=True):
    at: float
    """When they were taken."""
    actions: list[ActionCount]
    """Commonest first."""
    commands: list[CommandCount]
    totals: Outlay
    projects: list[Outlay]
    """Dearest first, like the sessions and the models."""
    sessions: list[Outlay]
    models: list[Outlay]
    days: list[Outlay]
    limits: list[Allowance]
    resources: list[ResourcePoint]
