"""A strict stand-in for Anthropic's, OpenAI's and Google's APIs, on loopback."""

import contextlib
import gzip
import itertools
import json
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from anna_tui.wire.compression import zstd
from tests.support import answers, strictness
from tests.support.answers import Say

ENDPOINTS = {
    "/messages": (strictness.check_messages, answers.messages),
    "/responses": (strictness.check_responses, answers.responses),
    "/completions": (strictness.check_chat, answers.chat),
    "/generateContent": (strictness.check_gemini, answers.gemini),
    "/streamGenerateContent": (strictness.check_gemini, answers.gemini),
}


@dataclass
class Received:
    path: str
    headers: dict
    raw: bytes
    body: dict = field(default_factory=dict)
    reply: dict = field(default_factory=dict)
    answer: bytes = b""
    refusal: str = ""
    call_id: str = ""
    tokens: int = 0
    bill: answers.Bill | None = None

    def count(self, text):
        return json.dumps(self.body).count(json.dumps(text)[1:-1])

    def extends(self, earlier):
        """Whether the provider could read all of the earlier request from its cache."""
        before, now = (
            json.dumps(strictness.prompt_of(each.body), sort_keys=True) for each in (earlier, self)
        )
        return now.startswith(before[:-1])


class Provider(ThreadingHTTPServer):
    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.script = lambda received: Say("Done.")
        self.objection = lambda received: None
        """Gives the complaint about a request that breaks a rule of this provider's own."""
        self.headers = {}
        """What it adds to the headers of each answer."""
        self.first_events = []
        """What it sends ahead of each stream's own events."""
        self.received = []
        self.cache = strictness.Cache()
        self.clock = time.time
        self.serials = itertools.count(1)
        self.may_finish = threading.Event()
        """Cleared, it holds back the second half of each answer."""
        self.may_finish.set()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.may_finish.set()
        self.shutdown()
        self.server_close()

    @property
    def refusals(self):
        return [each.refusal for each in self.received if each.refusal]


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def handle(self):
        with contextlib.suppress(ConnectionError):  # clients hang up when they please
            super().handle()

    def do_GET(self):
        self.send(self.receive(), 426 if "upgrade" in self.headers else 200, b'{"data": []}')

    def do_POST(self):
        received = self.receive()
        try:
            self.send(received, *self.respond(received))
        except (strictness.Refused, ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
            received.refusal = str(error)
            self.send(received, 400, error_body(received.refusal))

    def receive(self):
        raw = self.rfile.read(int(self.headers.get("content-length", 0)))
        received = Received(self.path, {name.lower(): value for name, value in self.headers.items()}, raw)
        self.server.received.append(received)
        return received

    def respond(self, received):
        decompress = {"gzip": gzip.decompress, "zstd": zstd.decompress}.get(
            received.headers.get("content-encoding"), bytes
        )
        body = received.body = json.loads(decompress(received.raw))
        ending = "/" + self.path.partition("?")[0].rpartition("/")[2].rpartition(":")[2]
        if is_wrapped := "/v1internal:" in self.path:  # as Google's Code Assist has it
            if "request" not in body:
                return 200, b'{"currentTier": {"id": "standard-tier"}, "cloudaicompanionProject": "shop"}'
            body = received.body = body["request"]
        if ending == "/countTokens":
            return 200, json.dumps({"totalTokens": len(received.raw) // 4}).encode()
        if ending == "/count_tokens":
            return 200, json.dumps({"input_tokens": len(received.raw) // 4}).encode()
        check, answer = ENDPOINTS[ending]
        check(body)
        strictness.demand(not (complaint := self.server.objection(received)), complaint)
        prompt = strictness.read_by_model(body, received.headers.get("anthropic-beta", ""))
        say, serial = (
            self.server.script(received),
            f"{self.server.server_port}_000_{next(self.server.serials)}",
        )
        if say.status != 200:
            return say.status, error_body(say.text)
        tokens, read, written = self.server.cache.charge(body, prompt, self.server.clock())
        if ending != "/messages":
            read = tokens // 2
        bill = received.bill = answers.Bill(say.prompt_tokens or tokens, read, written, prompt)
        received.call_id, received.tokens = f"call_{serial}", bill.tokens
        received.reply, events = answer(body, say, serial, bill)
        whole = {"response": received.reply} if is_wrapped else received.reply
        events = [{"response": event} for event in events] if is_wrapped else events
        if not body.get("stream") and ending != "/streamGenerateContent":
            return 200, json.dumps(whole).encode()
        return (
            200,
            "".join(map(event_text, [*self.server.first_events, *events])).encode(),
            "text/event-stream",
            say.breaks_off,
        )

    def send(self, received, status, body, content_type="application/json", breaks_off=False):
        self.send_response(status)
        if received.headers.get("accept-encoding") == "gzip":
            body = gzip.compress(body)
            self.send_header("content-encoding", "gzip")
        for name, value in {
            "content-type": content_type,
            "transfer-encoding": "chunked",
            "retry-after": "3",
            **self.server.headers,
        }.items():
            self.send_header(name, value)
        self.end_headers()
        received.answer = body
        first, second = answers.halves(body)
        self.write_chunk(first)
        self.server.may_finish.wait(30)
        if breaks_off:
            self.close_connection = True
        else:
            self.write_chunk(second)
            self.write_chunk(b"")

    def write_chunk(self, data):
        self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))


def error_body(message):
    return json.dumps(
        {"type": "error", "error": {"type": "invalid_request_error", "message": message}}
    ).encode()


def event_text(event):
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n"
