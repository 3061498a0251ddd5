"""The transcript formats that anna reads. A file has the first format that recognises one of its records."""

from anna_tui.transcripts import (
    aider,
    claude_code,
    codex,
    copilot,
    gemini_cli,
    messages,
    opencode,
    opencode_store,
    pi,
)

FORMATS = (
    codex.FORMAT,
    gemini_cli.FORMAT,
    pi.FORMAT,
    claude_code.FORMAT,
    opencode.FORMAT,
    opencode_store.FORMAT,
    copilot.FORMAT,
    aider.FORMAT,
    messages.FORMAT,  # last, since other formats' records may look like bare messages
)
