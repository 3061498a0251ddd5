"""A result is redacted according to its call, by whichever way the two reach the store."""

import json
from pathlib import Path

import pytest

from anna_tui.model.blocks import Exposure
from anna_tui.service.imports.importer import import_session
from anna_tui.service.recording.blocks import prepare
from anna_tui.service.workspace import open_workspace
from anna_tui.wire.parts import call_part, definition_part, result_part
from anna_tui.wire.stored_json import raw_json
from tests.support.commands import anna
from tests.support.transcripts import ClaudeLog, CodexLog, tool_use

SECRET = "Zq7kx2vWm9pT4hJd8wq3"
OUTPUT = f"BILLING={SECRET}\nPORT=8080"  # only the call shows that the first is a secret


def exported():
    return anna("export", "-")


@pytest.mark.parametrize(
    ("tool", "arguments", "exposure"),
    [
        ("Read", {"file_path": "/srv/shop/.env.local"}, Exposure.CREDENTIALS),
        ("Grep", {"pattern": "KEY", "path": "/home/ada/.aws/credentials"}, Exposure.CREDENTIALS),
        ("shell", {"command": ["bash", "-lc", "cd api && env | sort"]}, Exposure.CREDENTIALS),
        ("Bash", {"command": "cat > .env <<EOF\nA=b\nEOF"}, Exposure.CREDENTIALS),
        ("apply_patch", "*** Begin Patch\n*** Add File: a.py\n*** Add File: .env\n", Exposure.CREDENTIALS),
        ("Bash", {"command": 'echo "$API_KEY"'}, Exposure.SECRET),
        ("Read", {"file_path": "compose.yaml"}, Exposure.SETTINGS),
        ("Read", {"file_path": "src/token.py"}, None),
        ("Bash", {"command": "set -eu; env CI=1 make; ls .env"}, None),
        ("Bash", {"command": "git commit -m 'Read .env; env'"}, None),
        ("Bash", {"command": "curl -H @h $(gh auth token)"}, None),
    ],
)
def test_what_a_call_exposes(tool, arguments, exposure):
    assert prepare(call_part("1", tool, arguments, {}), "", None, len).features.exposure is exposure


async def test_a_result_that_comes_in_a_later_import():
    log = ClaudeLog(Path.home() / "a.jsonl")
    log.user("Look.")
    log.reply(tool_use("toolu_1", "Read", {"file_path": "/srv/shop/.env"}))
    async with open_workspace() as workspace:
        await import_session(workspace, log.path)
        log.user([{"type": "tool_result", "tool_use_id": "toolu_1", "content": OUTPUT}])
        log.reply("Seen.")
        await import_session(workspace, log.path)
    assert SECRET not in (stored := exported()) and "PORT=8080" in stored


def test_a_result_that_is_wrapped_in_json():
    log = CodexLog(Path.home() / "rollout.jsonl")
    log.message("user", "Look.")
    log.call("call_1", "cat .env")
    log.output("call_1", json.dumps({"output": OUTPUT}))
    anna("import", log.path)
    assert SECRET not in (stored := exported()) and "PORT=8080" in stored


def test_an_argument_whose_name_is_in_another():
    arguments = {"name": "DB_PASSWORD", "value": "marmalade"}
    part = call_part("1", "set_variable", arguments, tool_use("1", "set_variable", arguments))
    stored = prepare(part, "", None, len).content
    assert raw_json(stored)["input"] == {"name": "DB_PASSWORD", "value": "[REDACTED password]"}


def test_each_piece_of_a_result():
    pieces = [{"type": "text", "text": text} for text in ("- name: DB_PASSWORD", "  value: marmalade")]
    stored = prepare(result_part("1", pieces, {"content": pieces}), "", None, len).content
    assert "marmalade" not in stored.text + stored.shape


def test_a_definition_stays_json():
    tool = {"name": "db", "description": "Pass password='a", "title": f"b' or token={SECRET}"}
    stored = raw_json(prepare(definition_part(tool), "", None, len).content)
    assert stored["description"] == tool["description"] and SECRET not in stored["title"]
