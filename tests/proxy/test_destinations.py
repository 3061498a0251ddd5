"""Where `anna serve` sends a request when it has no upstream."""

import aiohttp
import pytest

from anna_tui.proxy.addresses import bind, url_of
from anna_tui.proxy.router import provider_url
from anna_tui.proxy.server import serving
from anna_tui.service.executor import Executor
from anna_tui.service.live.pipeline import open_pipeline
from anna_tui.service.notices import latest_notices
from tests.support.internet import Internet

GOOGLE = "https://generativelanguage.googleapis.com"


def bearer(key, **others):
    return {"authorization": f"Bearer {key}"} | {
        name.replace("_", "-"): value for name, value in others.items()
    }


@pytest.mark.parametrize(
    ("path", "headers", "expected"),
    [
        (
            "/v1/messages?beta=true",
            {"x-api-key": "sk-ant-api03-k"},
            "https://api.anthropic.com/v1/messages?beta=true",
        ),
        ("/v1/chat/completions", bearer("sk-ant-oat01-k"), "https://api.anthropic.com/v1/chat/completions"),
        ("/v1/models", bearer("sk-proj-k"), "https://api.openai.com/v1/models"),
        ("/chat/completions", bearer("sk-abcT3BlbkFJabc"), "https://api.openai.com/v1/chat/completions"),
        (
            "/v1/responses",
            bearer("eyJk", chatgpt_account_id="a"),
            "https://chatgpt.com/backend-api/codex/responses",
        ),
        ("/v1beta/models?key=AIzak", {}, f"{GOOGLE}/v1beta/models?key=AIzak"),
        ("/v1/models", {"x-goog-api-key": "AIzak"}, f"{GOOGLE}/v1/models"),
        ("/v1internal:x", bearer("ya29.k"), "https://cloudcode-pa.googleapis.com/v1internal:x"),
    ],
)
def test_a_credential_goes_to_the_provider_that_issued_it(path, headers, expected):
    assert provider_url(path, headers) == expected


@pytest.mark.parametrize(
    ("path", "headers"),
    [
        ("/api/v1/chat/completions", bearer("sk-or-v1-k")),
        ("/v1/messages", {"x-api-key": "sk-0123456789abcdef", "anthropic-version": "2023-06-01"}),
        ("/v1/messages", bearer("gsk_k", x_api_key="sk-ant-api03-k")),
        ("/v1/messages", {"authorization": "AWS4-HMAC-SHA256 Credential=k, Signature=s"}),
        ("/v1/responses", bearer("xai-k", chatgpt_account_id="a")),
        ("/v1/responses", bearer("eyJk")),
        ("/v1/responses", bearer("sk-proj-k", api_key="of-azure")),
        ("/v1beta/models/m:generateContent", {"x-goog-api-key": "of-a-gateway"}),
        ("/v1beta1/publishers/google/models/m:generateContent", {"x-goog-api-key": "AIzak"}),
        ("/v1/projects/p/locations/l/publishers/google/models/m:generateContent", bearer("ya29.k")),
        ("/v1/responses", bearer("sk-proj-k", Helicone_Auth="Bearer of-a-gateway")),
        ("/v1/chat/completions", {}),
    ],
)
def test_any_other_request_has_no_provider(path, headers):
    assert provider_url(path, headers) is None


async def test_a_refusal_names_the_remedy_and_nothing_leaves_the_machine(workspace, tmp_path, monkeypatch):
    call = {"model": "m", "messages": [{"role": "user", "content": "Hello."}]}
    with Internet(tmp_path) as internet, bind(0) as listener:
        for name, value in internet.variables.items():
            monkeypatch.setenv(name, value)
        url = f"{url_of(listener)}/v1/chat/completions"
        async with (
            open_pipeline(workspace, Executor(workspace)) as pipeline,
            serving(pipeline, listener, None),
            aiohttp.ClientSession() as client,
            client.post(url, json=call, headers=bearer("gsk_k")) as refused,
            client.post(url, json=call, headers=bearer("sk-proj-k")) as served,
        ):
            assert (refused.status, served.status) == (400, 200) and "--upstream" in await refused.text()
            await pipeline.queue.recorded()
    assert [each.headers["host"] for each in internet.received] == ["api.openai.com"]
    assert "--upstream" in (await latest_notices(workspace))[0].text
