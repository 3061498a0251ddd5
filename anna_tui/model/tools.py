"""What an agent's tool is for, and the ways in which a call can be stopped."""

from enum import Enum, StrEnum, auto


class ToolKind(Enum):
    READ = auto()
    SEARCH = auto()
    EDIT = auto()
    WRITE = auto()
    EDIT_NOTEBOOK = auto()
    PATCH = auto()
    SHELL = auto()
    POLL = auto()  # asks after a command or a sub-agent that is still running
    SET_STEPS = auto()  # gives the whole to-do list
    ADD_STEP = auto()
    UPDATE_STEP = auto()
    PROPOSE_PLAN = auto()
    ASK = auto()  # puts a question to the user
    DELEGATE = auto()
    HOSTED = auto()  # the provider runs it, and its reply is the result
    OTHER = auto()


class Stop(StrEnum):
    """Why a call did not run to its end. The values are stored. A result gets the first that fits."""

    DECLINED = "declined"
    """The user said no, or stopped the agent before the call had a result."""
    SKIPPED = "skipped"
    """The agent called it off, since another call of the same reply had failed."""
    REFUSED = "refused"
    """A rule, a hook, the agent or the shell would not start it."""
    INTERRUPTED = "interrupted"
    """It had begun, and may have done some of its work."""
