"""Other proxies for model calls. Run this to install each from PyPI, into an environment of its own.

usage: python -m tests.benchmarks.speed.peers [FOLDER]
"""

import json
import subprocess
import sys
import tempfile
import venv
from contextlib import contextmanager
from pathlib import Path

from tests.benchmarks.speed.material import MODEL

FOLDER = Path(tempfile.gettempdir(), "anna-peers")
KEY = "sk-not-a-key"
PACKAGES = {"mitmproxy": "mitmproxy", "litellm": "litellm[proxy]", "headroom": "headroom-ai[proxy]"}
_ON_LOOPBACK = ["--host", "127.0.0.1", "--port", "PORT"]


def _mitmproxy(programs, home, upstream):
    listening = ["--listen-host", "127.0.0.1", "--listen-port", "PORT"]
    streaming = ["--set", "stream_large_bodies=1"]
    return home.serving(
        [programs / "mitmdump", "-q", "--mode", f"reverse:{upstream}", *listening, *streaming]
    )


def _litellm(programs, home, upstream):
    route = {"model": f"anthropic/{MODEL}", "api_base": upstream, "api_key": KEY}
    settings = {"model_list": [{"model_name": MODEL, "litellm_params": route}]}
    settings |= {"litellm_settings": {"telemetry": False}, "general_settings": {"master_key": KEY}}
    (file := home.folder / "litellm.yaml").write_text(json.dumps(settings))
    return home.serving(
        [programs / "litellm", "--config", file, "--telemetry", "False", *_ON_LOOPBACK],
        LITELLM_LOCAL_MODEL_COST_MAP="True",
        LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS="True",
    )


def _headroom(programs, home, upstream):
    return home.serving(
        [programs / "headroom", "proxy", "--anthropic-api-url", upstream, "--no-rate-limit", *_ON_LOOPBACK],
        HEADROOM_OFFLINE="1",
        HEADROOM_BEACON="off",
        HEADROOM_TELEMETRY="off",
        HF_HUB_OFFLINE="1",
        LITELLM_LOCAL_MODEL_COST_MAP="True",
    )


@contextmanager
def serving(bench, name, upstream):
    """Yields None if it is not installed."""
    if (programs := bench.peers / name / "bin").is_dir():
        start = {"mitmproxy": _mitmproxy, "litellm": _litellm, "headroom": _headroom}[name]
        with start(programs, bench.home(), upstream) as server:
            yield server
    else:
        print(f"Skipping {name}. To install it: python -m {__name__} {bench.peers}", file=sys.stderr)
        yield None


def install(folder):
    for name, package in PACKAGES.items():
        print(f"Installing {package} in {folder / name}", flush=True)
        venv.create(folder / name, with_pip=True)
        subprocess.run([folder / name / "bin/pip", "install", "--quiet", "--upgrade", package], check=True)


if __name__ == "__main__":
    install(Path(sys.argv[1]) if sys.argv[1:] else FOLDER)
