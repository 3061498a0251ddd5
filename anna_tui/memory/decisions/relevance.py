"""Which of a session's decisions still bear on its work."""

from collections.abc import Sequence

from anna_tui.memory.decisions.errors import USERS_LESSON
from anna_tui.memory.decisions.routes import WRITTEN_PLAN
from anna_tui.model.decisions import Decider, Decision, ErrorDetails, RoutingDetails, TaskDetails


def standing(decisions: Sequence[Decision]) -> list[Decision]:
    """The decisions, without anna's own records of work that is over.

    A to-do list is left to the working state, which knows the steps that remain.
    """
    ended_at = max((each.at for each in decisions if isinstance(each.details, TaskDetails)), default=0)
    return [each for each in decisions if each.author is not Decider.ANNA or _stands(each, ended_at)]


def _stands(decision: Decision, ended_at: float) -> bool:
    match details := decision.details:
        case TaskDetails():
            return False
        case RoutingDetails():
            return details.choice == WRITTEN_PLAN and decision.at > ended_at
        case ErrorDetails():
            return not details.resolution or USERS_LESSON in (details.root_cause or "")
        case _:
            return True
