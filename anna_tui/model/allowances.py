"""A subscription's allowances: as a provider states them (`Reading`), and as they stand (`Allowance`)."""

from msgspec import Struct

SAME_RESET_SECONDS = 600.0
"""How far two readings of one window may differ on when it resets."""
_NEARLY_USED = 0.9


class Gauge(Struct, frozen=True):
    """How much of one window is used."""

    window: str
    """Its name: its length, as in `5h`, and then its scope if it covers only some models."""
    seconds: int
    """Its length, or 0 if the provider does not say."""
    used: float
    """A fraction of 1."""
    resets_at: float | None


class Reading(Struct, frozen=True):
    """What one answer said of the allowances. Without gauges, it says only that there is a subscription."""

    at: float
    plan: str
    """The subscription's brand, such as `Claude`."""
    gauges: tuple[Gauge, ...] = ()
    account: str | None = None
    """A short hash of the account's id. A transcript names none."""


class PlanLevel(Struct, frozen=True, gc=False):
    """One gauge of one reading, as it is stored."""

    session_id: str
    """Empty if its request belonged to no session."""
    at: float
    plan: str
    account: str | None
    window: str
    seconds: int
    used: float
    resets_at: float | None
    lapses_at: float
    """When it resets, or by when it must have."""


class SessionShare(Struct, frozen=True):
    """The estimated part of an allowance that a session and its sub-agents used."""

    session: str
    title: str | None
    share: float


class Allowance(Struct, frozen=True):
    """A window that has not reset yet. Its sessions' shares and `elsewhere` add up to `used`."""

    plan: str
    account: str | None
    window: str
    used: float
    resets_at: float | None
    read_at: float
    sessions: list[SessionShare]
    """Largest first."""
    elsewhere: float
    shares_are_ceilings: bool = False
    """Only a refusal is known, so any part of the sessions' shares may have gone elsewhere."""

    @property
    def is_nearly_used(self) -> bool:
        return self.used >= _NEARLY_USED

    def has_reset(self, now: float) -> bool:
        return self.resets_at is not None and self.resets_at <= now
