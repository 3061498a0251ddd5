"""Each launcher finds the settings that move its agent's point of compaction."""

import json
import os

import pytest

from anna_tui.launch import claude_code, claude_settings, codex, codex_settings, gemini_cli, opencode
from anna_tui.launch.spec import LaunchRequest
from anna_tui.model.limits import CompactionSettings


@pytest.fixture
def found(project, home, tmp_path, monkeypatch):
    monkeypatch.setattr(claude_settings, "MANAGED_FOLDER", home / "etc")
    monkeypatch.setattr(codex_settings, "SYSTEM_FOLDER", home / "etc")

    def found(agent, *arguments, program="", **variables):
        environment, proxy = {**os.environ, **variables}, "http://127.0.0.1:1"
        request = LaunchRequest(list(arguments), environment, project, proxy, None, tmp_path, program)
        return agent.launch(request).compaction

    return found


@pytest.mark.parametrize(
    ("variables", "expected"),
    [
        ({"CLAUDE_CODE_AUTO_COMPACT_WINDOW": "300k"}, {"ceiling": 300_000}),
        ({"CLAUDE_CODE_AUTO_COMPACT_WINDOW": "50000"}, {"ceiling": 100_000}),
        ({"CLAUDE_CODE_AUTO_COMPACT_WINDOW": "lots", "CLAUDE_AUTOCOMPACT_PCT_OVERRIDE": "150"}, {}),
        ({"CLAUDE_AUTOCOMPACT_PCT_OVERRIDE": "60"}, {"share": 0.6}),
        ({"CLAUDE_CODE_DISABLE_1M_CONTEXT": "1"}, {"ceiling": 200_000}),
        ({"DISABLE_AUTO_COMPACT": "true"}, {"is_off": True}),
        ({"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}, {"is_untuned": False}),
        ({"CLAUDE_CODE_MAX_CONTEXT_TOKENS": "150000"}, {}),
    ],
)
def test_claude_codes_variables(found, variables, expected):
    settings = found(claude_code, **variables)["claude-"]
    assert settings == CompactionSettings(**{"is_untuned": True} | expected)


def test_claude_codes_flag_outranks_a_models_setting_which_outranks_the_general_one(found):
    given = {
        "autoCompactWindow": 300_000,
        "modelSettings": {"claude-opus-5-6": {"autoCompactWindow": 250_000}},
    }
    arguments = ("--settings", json.dumps(given))
    ceilings = {name: each.ceiling for name, each in found(claude_code, *arguments).items()}
    assert ceilings == {"": 300_000, "claude-": 300_000, "claude-opus-5-6": 250_000}
    assert found(claude_code, *arguments, "--autocompact", "500k")["claude-opus-5-6"].ceiling == 500_000


def test_codex_compacts_no_later_than_nine_tenths_of_its_window(found):
    window, limit = "model_context_window=100000", "model_auto_compact_token_limit=99000"
    assert found(codex, "-c", limit) == {"": CompactionSettings(tokens=99_000)}
    assert found(codex, "-c", window, "-c", limit) == {"": CompactionSettings(window=95_000, tokens=90_000)}


def test_gemini_clis_threshold(found, home):
    (home / ".gemini").mkdir()
    (home / ".gemini/settings.json").write_text('{"model": {"compressionThreshold": 0.2}}')
    assert found(gemini_cli) == {"": CompactionSettings(share=0.2)}


def test_opencode_keeps_room_for_an_answer(found, home):
    limits = {
        "plain": {"context": 200_000, "output": 64_000},
        "split": {"context": 400_000, "input": 272_000, "output": 128_000},
        "unknown": {"context": 0, "output": 0},
    }
    listed = ({"providerID": "work", "id": name, "limit": limit} for name, limit in limits.items())
    (home / "models").write_text("".join(f"name\n{json.dumps(each, indent=2)}\n" for each in listed))
    (home / "debug").write_text("{}")
    (home / "opencode").write_text('#!/bin/sh\ncat "$HOME/$1"')
    (home / "opencode").chmod(0o755)
    assert found(opencode, program=home / "opencode") == {
        "plain": CompactionSettings(window=200_000, tokens=168_000),
        "split": CompactionSettings(window=400_000, tokens=252_000),
        "unknown": CompactionSettings(is_off=True),
    }
