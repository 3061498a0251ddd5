"""Aider's profile. Its headers are those of the SDK that it uses, so `wire/aider.py` goes by its prompt."""

from anna_tui.agents.profile import Markers, Profile, TurnTest

_WEB_PAGE = r"Here is the content of https?://\S+:\n"

PROFILE = Profile(
    name="aider",
    title="Aider",
    command="aider",
    install_command="pipx install aider-chat",
    turn_test=TurnTest.INSTRUCTIONS,
    markers=Markers(
        reminders=(_WEB_PAGE,),
        attachments=(_WEB_PAGE,),
        summaries=("I spoke to you previously about a number of things.",),
    ),
    names_its_session=False,
    has_tool_calls=False,
    flattens_history=True,
    keeps_history_in_project=True,
)
