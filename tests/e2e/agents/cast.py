"""The real agents, as far as tests need to know them: how each is set up, run and made to act."""

import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.answers import Say

TESTS = f"{sys.executable} -m pytest -q -p no:cacheprovider"
GOOD, BAD = "return a + b", "return a - b"
SUMMARY = "<state_snapshot>Some files were read, and nothing was changed.</state_snapshot>"
_QUIET = {
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "DISABLE_AUTOUPDATER": "1",
    **{f"OPENCODE_DISABLE_{what}": "1" for what in ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS")},
    **{f"OPENCODE_DISABLE_{what}": "1" for what in ("LSP_DOWNLOAD", "CLAUDE_CODE")},
    "PI_OFFLINE": "1",
    "COPILOT_OFFLINE": "true",
    "npm_config_offline": "true",
    "GEMINI_CLI_TRUST_WORKSPACE": "true",
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "PYTHONDONTWRITEBYTECODE": "1",  # an edit of equal length within a second would go unnoticed
}


def set_stage(agents_folder, project, monkeypatch):
    """A repository with one passing test, and agents that keep to loopback."""
    if not agents_folder:
        pytest.skip("the real agents are not installed; .ci/run installs them and runs these tests")
    if any(name.startswith(("en", "eth", "wl")) for _, name in socket.if_nameindex()):
        pytest.skip("the real agents only run without a network; use .ci/isolated")
    for name, value in (_QUIET | {"PATH": f"{agents_folder}:{os.environ['PATH']}"}).items():
        monkeypatch.setenv(name, value)
    for name in ("ANTHROPIC_API_KEY", "CODEX_API_KEY", "GEMINI_API_KEY", "OPENAI_API_KEY"):
        monkeypatch.setenv(name, "dummy")
    monkeypatch.setenv("COPILOT_PKG_CACHE_HOME", f"{agents_folder}/../copilot")  # it unpacks 235 MB there
    (project / "calc.py").write_text(f"def add(a, b):\n    {GOOD}\n")
    (project / "test_calc.py").write_text(
        "from calc import add\n\n\ndef test_add():\n    assert add(2, 3) == 5\n"
    )
    (project / ".gitignore").write_text(".aider*\n")
    for step in (
        "init -q",
        "config user.name dev",
        "config user.email dev@shop.test",
        "add .",
        "commit -qm Start",
    ):
        subprocess.run(["git", *step.split()], check=True)


class Agent:
    """Each has a gateway of the user's, with a path of its own, in a file of the user's."""

    def __repr__(self):
        return type(self).__name__

    def configure(self, home, url):
        """Returns the files that it wrote, with their text."""
        files = {home / name: text for name, text in self.files(f"{url}/team").items()}
        for file, text in files.items():
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(text)
        return files

    def aside(self, received):
        """The answer to a request that is no turn, or None."""

    def breaking(self, project):
        return [self.shell(TESTS), *self.edit(project / "calc.py"), self.shell(TESTS)]

    def converse(self, provider, prompt, *script, resume=False, launcher=("anna", "run")):
        """Runs it, and returns its turns. The script holds answers, or functions that give one."""
        remaining, turns = list(script), []

        def reply(received):
            if answer := self.aside(received):
                return answer
            turns.append(received)
            step = remaining.pop(0) if remaining else Say("Done.")
            return step() if callable(step) else step

        provider.script = reply
        command = [*launcher, *(self.resume if resume else self.start), prompt]
        done = subprocess.run(
            command,
            env=os.environ | {"PWD": str(Path.cwd())},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=600,
        )
        assert done.returncode == 0 and turns and not remaining, done.stdout[-2000:] + done.stderr[-2000:]
        self.said = done.stderr
        return turns


class Claude(Agent):
    name = "claude-code"
    start = ("claude", "--allowedTools", "Bash", "--permission-mode", "acceptEdits", "-p")

    def files(self, url):
        return {".claude/settings.json": json.dumps({"env": {"ANTHROPIC_BASE_URL": url}})}

    def shell(self, command):
        return Say(call=("Bash", {"command": command}))

    def edit(self, file):
        change = {"file_path": str(file), "old_string": GOOD, "new_string": BAD}
        return [Say(call=("Read", {"file_path": str(file)})), Say(call=("Edit", change))]


class Codex(Agent):
    name = "codex"
    start = ("codex", "exec", "-s", "workspace-write")

    def files(self, url):
        quiet = "plugins = false, apps = false, daemon_auto_start = false, daemon_updates = false"
        lines = [f'openai_base_url = "{url}/v1"', "analytics.enabled = false", f"features = {{ {quiet} }}"]
        return {".codex/config.toml": "\n".join(lines)}

    def shell(self, command):
        arguments = json.dumps({"cmd": command, "login": False})
        return Say(call=("exec", f"text(await tools.exec_command({arguments}));"))

    def edit(self, file):
        patch = f"*** Begin Patch\n*** Update File: {file.name}\n@@\n-    {GOOD}\n+    {BAD}\n*** End Patch"
        return [Say(call=("exec", f"text(await tools.apply_patch({json.dumps(patch)}));"))]


class OpenCode(Agent):
    name = "opencode"
    start = ("opencode", "run")
    resume = (*start, "--continue")
    model = "work/coder"

    def files(self, url):
        work = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{url}/v1", "apiKey": "dummy"},
            "models": {"coder": {"limit": {"context": 200_000, "output": 8_000}}},
        }
        providers = {"work": work, "anthropic": {"options": {"baseURL": f"{url}/v1"}}}
        if self.model.startswith("google/"):
            providers["google"] = {"options": {"baseURL": f"{url}/v1beta", "apiKey": "dummy"}}
        config = {"$schema": "https://opencode.ai/config.json", "model": self.model, "provider": providers}
        return {".config/opencode/opencode.json": json.dumps(config)}

    def aside(self, received):
        return None if received.body.get("tools") else Say(SUMMARY)

    def shell(self, command):
        return Say(call=("bash", {"command": command, "description": "Run it"}))

    def edit(self, file):
        change = {"filePath": str(file), "oldString": GOOD, "newString": BAD}
        return [Say(call=("read", {"filePath": str(file)})), Say(call=("edit", change))]

    def delegating(self, task):
        return [
            Say(call=("task", {"description": "Look", "prompt": task, "subagent_type": "general"})),
            self.shell("ls"),
        ]


class Gemini(Agent):
    name = "gemini-cli"
    start = ("gemini", "--approval-mode", "yolo", "-p")
    resume = (*start[:-1], "--resume", "latest", "-p")

    def files(self, url):
        settings = {"privacy": {"usageStatisticsEnabled": False}, "general": {"enableAutoUpdate": False}}
        return {
            ".gemini/settings.json": json.dumps(settings),
            ".gemini/.env": f"GOOGLE_GEMINI_BASE_URL={url}\n",
        }

    def aside(self, received):
        if ":streamGenerateContent" in received.path:
            return None
        routing = {"complexity_reasoning": "Plain.", "complexity_score": 1, "reasoning": "Plain."}
        is_json = "responseJsonSchema" in received.body["generationConfig"]
        return Say(
            json.dumps(routing | {"model_choice": "flash", "next_speaker": "user"}) if is_json else SUMMARY
        )

    def shell(self, command):
        return Say(call=("run_shell_command", {"command": command}))

    def edit(self, file):
        change = {"file_path": str(file), "instruction": "Subtract.", "old_string": GOOD, "new_string": BAD}
        return [Say(call=("replace", change))]

    def delegating(self, task):
        start = Say(call=("invoke_agent", {"agent_name": "generalist", "prompt": task}))
        return [
            start,
            self.shell("ls"),
            Say(call=("complete_task", {"result": {"response": "Nothing found."}})),
        ]

    def choose_sign_in(self, home):
        """On its own, it takes a gateway only from a user who has."""
        file = home / ".gemini/settings.json"
        chosen = {"security": {"auth": {"selectedType": "gemini-api-key"}}}
        file.write_text(json.dumps(json.loads(file.read_text()) | chosen))


class Pi(Agent):
    name = "pi"
    start = ("pi", "-p")
    resume = ("pi", "--continue", "-p")

    def __init__(self, api="openai-completions", model="coder"):
        self.api, self.model = api, model

    def __repr__(self):
        return f"Pi-{self.api}"

    def files(self, url):
        version = {"anthropic-messages": "", "google-generative-ai": "/v1beta"}.get(self.api, "/v1")
        models = [{"id": self.model, "contextWindow": 200_000}]
        work = {"baseUrl": url + version, "api": self.api, "apiKey": "dummy", "models": models}
        settings = {
            "defaultProvider": "work",
            "defaultModel": self.model,
            "compaction": {"keepRecentTokens": 500},
        }
        return {
            ".pi/agent/models.json": json.dumps({"providers": {"work": work}}),
            ".pi/agent/settings.json": json.dumps(settings),
        }

    def aside(self, received):
        return Say(SUMMARY) if received.count("You are a context summarization assistant") else None

    def shell(self, command):
        return Say(call=("bash", {"command": command}))

    def edit(self, file):
        return [Say(call=("edit", {"path": file.name, "edits": [{"oldText": GOOD, "newText": BAD}]}))]


class Copilot(Agent):
    """Its provider is in variables. With a GPT model, its tool for edits takes patches."""

    name = "copilot"
    start = ("copilot", "--allow-tool=shell", "--allow-tool=write", "--allow-all-paths", "-p")
    resume = (*start[:-1], "--continue", "-p")

    def __init__(self, api="completions"):
        self.api = api

    def __repr__(self):
        return f"Copilot-{self.api}"

    def provider_at(self, url):
        provider, model = {
            "completions": ({"BASE_URL": f"{url}/v1"}, "coder"),
            "responses": ({"BASE_URL": f"{url}/v1", "WIRE_API": "responses"}, "gpt-5.4"),
            "anthropic": ({"BASE_URL": url, "TYPE": "anthropic"}, "claude-sonnet-4.6"),
            "azure": ({"BASE_URL": url, "TYPE": "azure"}, "coder"),
        }[self.api]
        variables = {f"COPILOT_PROVIDER_{name}": value for name, value in provider.items()}
        return variables | {"COPILOT_PROVIDER_API_KEY": "key-of-gateway", "COPILOT_MODEL": model}

    def configure(self, home, url):
        os.environ.update(self.provider_at(f"{url}/team"))
        return {}

    def aside(self, received):
        return Say(SUMMARY) if "compaction" in received.headers.get("x-interaction-type", "") else None

    def shell(self, command):
        return Say(call=("bash", {"command": command, "description": "Run it"}))

    def edit(self, file):
        patch = f"*** Begin Patch\n*** Update File: {file.name}\n@@\n-    {GOOD}\n+    {BAD}\n*** End Patch\n"
        change = {"path": str(file), "old_str": GOOD, "new_str": BAD}
        return [Say(call=("apply_patch", patch) if self.api == "responses" else ("edit", change))]

    def delegating(self, task):
        given = {"description": "Look", "prompt": task, "agent_type": "general-purpose", "name": "look"}
        return [Say(call=("task", given)), self.shell("ls")]


class Aider(Agent):
    """It has no tools: edits are text, and it runs the tests itself after each."""

    name = "aider"
    start = ("aider", "calc.py", "-m")
    model = "openai/gpt-4o"

    def files(self, url):
        off = (
            "analytics",
            "check-update",
            "show-release-notes",
            "show-model-warnings",
            "detect-urls",
            "auto-lint",
        )
        options = {
            "model": self.model,
            "weak-model": self.model,
            "edit-format": "diff",
            "openai-api-base": f"{url}/v1",
            "set-env": [f"ANTHROPIC_API_BASE={url}", f"GEMINI_API_BASE={url}/v1beta"],
            "test-cmd": TESTS,
            "auto-test": True,
            "yes-always": True,
        }
        # Without a price list, it would try to download one.
        prices = {self.model: {"litellm_provider": self.model.partition("/")[0], "mode": "chat"}}
        return {
            ".aider.conf.yml": json.dumps(options | dict.fromkeys(off, False)),
            ".aider/caches/model_prices_and_context_window.json": json.dumps(prices),
        }

    def aside(self, received):
        return None if received.count("Act as an expert") else Say("fix: Change the sum")

    def change(self, old, new):
        return Say(f"calc.py\n```python\n<<<<<<< SEARCH\n{old}\n=======\n{new}\n>>>>>>> REPLACE\n```\n")

    def breaking(self, project):
        return [self.change(f"    {GOOD}", f"    {BAD}"), Say("That is as far as I get.")]
