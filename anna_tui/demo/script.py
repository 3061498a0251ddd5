"""What a story is made of: agents' turns, and what their user does between them."""

from msgspec import Struct


class ScriptedTurn(Struct, frozen=True):
    """One turn: what the model says, and the tool that it calls."""

    says: str = ""
    tool: str | None = None
    arguments: dict[str, str] = {}
    result: str | None = None
    """The made-up output of a program that the machine may lack. Without one, the call is carried out."""
    prompt: str | None = None
    """What the user says first."""
    compacts: bool = False
    web_searches: int = 0


class Aside(Struct, frozen=True):
    """Some turns of another agent, which works in the same folder."""

    session_id: str
    turns: tuple[ScriptedTurn, ...]


class UserEdit(Struct, frozen=True):
    """The user changes a file in an editor."""

    path: str
    old: str
    new: str


class UserProof(Struct, frozen=True):
    """The user has anna prove which step broke a test."""

    test: str


class UserRevert(Struct, frozen=True):
    """The user has anna take back the step that broke a test."""

    test: str


class UserRule(Struct, frozen=True):
    """The user has hooks enforce the rule that offers it."""


class Caption(Struct, frozen=True):
    """Words for whoever is watching."""

    text: str


UserAct = UserEdit | UserProof | UserRevert | UserRule
Act = ScriptedTurn | Aside | UserAct | Caption
