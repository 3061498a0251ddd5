"""A budget in words and as JSON: where it comes from, and how long it will last."""

from anna_tui import display
from anna_tui.model.limits import Basis, Limit

_ORIGINS = {
    Basis.USER: "That is your own setting",
    Basis.STATED: "That is where the agent compacts, by what it states",
    Basis.RECORD: "That is where the agent has compacted before with this model",
    Basis.TABLE: "That is where the agent usually compacts with this model",
    Basis.WINDOW: "That is the model's window",
}


def turns_left_phrase(left: int) -> str:
    return f"about {display.plural(left, 'turn')} left" if left else "no turn left"


def budget_sentence(limit: Limit, used: int, left: int | None) -> str:
    outlook = "" if left is None else f", with {turns_left_phrase(left)} at the recent pace"
    return f"{_ORIGINS[limit.basis]}. The last turn used {used / limit.tokens:.0%} of it{outlook}."


def budget_record(limit: Limit, used: int, left: int | None) -> dict[str, object]:
    return {"context_tokens": used, "budget": limit.tokens, "budget_basis": limit.basis, "turns_left": left}
