import base64
import gzip
import json
import random
import struct
from contextlib import suppress

import brotli
import pytest

from anna_tui.jsonio import Unreadable
from anna_tui.model.parts import Image
from anna_tui.model.turns import Usage
from anna_tui.wire import compression, images
from anna_tui.wire.endpoints import endpoint_of, read_reply
from anna_tui.wire.keys import Numbering, prefix_hashes
from anna_tui.wire.providers import anthropic, gemini, openai_chat, openai_responses
from anna_tui.wire.request import RequestReader
from anna_tui.wire.rewrite import Revision, revised
from anna_tui.wire.stored_json import content_of, raw_json
from tests.support import answers
from tests.support.answers import Say
from tests.support.garble import garbled
from tests.support.provider import event_text

REQUEST = {"model": "m", "messages": [{"role": "user", "content": "Hi."}], "input": "Hi."}
FORMATS = [
    (anthropic.FORMAT, answers.messages),
    (openai_responses.FORMAT, answers.responses),
    (openai_chat.FORMAT, answers.chat),
    (gemini.FORMAT, answers.gemini),
]
SAY = Say("Let me look.", ("Bash", {"command": "ls"}))


def stream(events):
    return "".join(map(event_text, events)).encode()


@pytest.mark.parametrize(("format", "answer"), FORMATS)
def test_a_stream_reads_as_its_body_does(format, answer):
    body, events = answer(REQUEST, SAY, "1", answers.Bill(500))
    whole = read_reply(format, json.dumps(body).encode())
    assert read_reply(format, stream(events)) == whole
    assert read_reply(format, b": ping\r\n\r\n" + stream(events).replace(b"\n", b"\r\n")) == whole
    assert (whole.usage.prompt_tokens, whole.parts[-1].arguments) == (500, {"command": "ls"})
    assert not read_reply(format, stream(events[:-2])).complete


@pytest.mark.parametrize(("format", "answer"), FORMATS)
def test_garbled_exchanges_are_read_or_called_unreadable(format, answer):
    (body, events), chance, read = answer(REQUEST, SAY, "1", answers.Bill(500)), random.Random(2), 0
    [choice] = body.get("choices") or body.get("candidates") or [{}]
    history = body.get("output") or [choice.get("message") or choice.get("content") or body]
    for _ in range(300):
        read_reply(format, "".join(f"data: {json.dumps(garbled(e, chance))}\n\n" for e in events).encode())
        with suppress(Unreadable):
            request = json.dumps(garbled({format.history_field: history, "tools": [{"name": "a"}]}, chance))
            read += bool([content_of(part) for part in RequestReader().read(format, request.encode()).parts])
    assert read > 150


def test_the_context_of_a_call_with_several_passes_is_its_last():
    passes = [
        {"type": "message", "input_tokens": 100},
        {"type": "message", "input_tokens": 150},
        {"type": "advisor"},
    ]
    usage = anthropic.read_usage({"input_tokens": 250, "output_tokens": 9, "iterations": passes})
    assert (usage.prompt_tokens, usage.output_tokens) == (150, 9)


def test_counts_may_be_spelled_as_text():
    assert openai_chat.read_usage({"prompt_tokens": "120", "completion_tokens": "many"}) == Usage(120, 0)


def test_keys_and_prefix_hashes_never_change():
    """Stored blocks and rewrites are found by them."""
    call = {"type": "tool_use", "id": "t1", "name": "Bash", "input": {}}
    parts = anthropic.message_parts(
        {"role": "user", "content": [{"type": "text", "text": "Hi."}] * 2 + [call]}
    )
    assert [each.key for each in map(Numbering().add, parts)] == [
        "user:4c88a9c9000c26f9efff036a83d7ef3c#1",
        "user:4c88a9c9000c26f9efff036a83d7ef3c#2",
        "call:t1#1",
    ]
    assert list(prefix_hashes(parts))[-1] == "31c8e3949b0b70abfcfc0b5521b8ad6c"


def test_a_cache_marker_and_the_spelling_of_content_do_not_change_a_key():
    marked = {
        "role": "user",
        "content": [{"type": "text", "text": "Hi.", "cache_control": {"type": "ephemeral"}}],
    }
    assert prefix_hashes(anthropic.message_parts(marked)) == prefix_hashes(
        anthropic.message_parts({"role": "user", "content": "Hi."})
    )


def test_a_rewrite_keeps_the_bytes_of_every_other_message():
    first = '{ "content":"\\u00e9" ,"role":"user"}'
    body = f'{{"big": 1e400, "messages": [{first}, {{"role": "user", "content": "Two"}}]}}'
    rewritten = revised(
        RequestReader().read(anthropic.FORMAT, body.encode()), Revision(additions=((1, "Added"),))
    ).decode()
    assert first in rewritten and "1e400" in rewritten and "Added" in rewritten


def test_raw_json_comes_back_without_being_stored_twice():
    block = {
        "type": "tool_use",
        "id": "t",
        "name": "Write",
        "input": {"content": "line\n" * 200, "API_KEY": "abc123" * 3},
    }
    content = content_of(anthropic.message_parts({"content": [block]})[0])
    assert len(content.shape) < 200
    assert raw_json(content)["input"] == {"content": "line\n" * 200, "API_KEY": "[REDACTED secret]"}


@pytest.mark.parametrize("path", ["/v1/embeddings", "/v1/messages/batches", "/v1/threads/t/messages"])
def test_other_endpoints_are_not_read(path):
    assert endpoint_of(path) is None


@pytest.mark.parametrize(
    ("name", "compress"),
    [("gzip", gzip.compress), ("zstd", compression.zstd.compress), ("br", brotli.compress)],
)
def test_decompression_is_bounded(monkeypatch, name, compress):
    assert compression.decompress(compress(b"hello"), name) == b"hello"
    with pytest.raises(Unreadable, match="damaged"):
        compression.decompress(b"plainly not compressed", name)
    monkeypatch.setattr(compression, "MAX_BODY_BYTES", 2**20)
    with pytest.raises(Unreadable, match="more than 1 MB"):
        compression.decompress(compress(bytes(2**21)), name)


@pytest.mark.parametrize(
    "head",
    [
        b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + struct.pack(">II", 640, 480),
        b"GIF89a" + struct.pack("<HH", 640, 480),
        b"\xff\xd8\xff\xe0\0\4ab\xff\xc0\0\x11\x08" + struct.pack(">HH", 480, 640),
        b"RIFF\0\0\0\0WEBPVP8X" + bytes(8) + (639).to_bytes(3, "little") + (479).to_bytes(3, "little"),
    ],
)
def test_an_images_size_is_read_from_its_header(head):
    assert images.measure("data:image/x;base64," + base64.b64encode(head + bytes(9)).decode()) == Image(
        640, 480
    )


def test_opencodes_summary_is_told_by_its_made_up_question():
    def kinds(*texts):
        messages = [{"role": ("user", "assistant")[i % 2], "content": text} for i, text in enumerate(texts)]
        request = RequestReader().read(openai_chat.FORMAT, json.dumps({"messages": messages}).encode())
        return [part.kind for part in request.parts]

    assert kinds("What did we do so far?", "Much.", "Go on.") == ["reminder", "summary", "message"]
    assert set(kinds("Hi.", "Hello.", "What did we do so far?", "Little.")) == {"message"}
