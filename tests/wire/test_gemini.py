import json

import pytest

from anna_tui.machine.price_list import rates_of, window_of
from anna_tui.model.parts import Kind, Role
from anna_tui.model.turns import Purpose, Usage
from anna_tui.wire import parts
from anna_tui.wire.callers import caller_of, purpose_of
from anna_tui.wire.endpoints import endpoint_of, read_reply
from anna_tui.wire.environment import working_folder
from anna_tui.wire.keys import prefix_hashes
from anna_tui.wire.providers import gemini
from anna_tui.wire.request import RequestReader
from anna_tui.wire.rewrite import Revision, is_changeable, revised
from anna_tui.wire.stored_json import arguments_in, content_of, raw_json
from tests.support import answers
from tests.support.answers import Say
from tests.support.clients import GeminiCli, noise
from tests.support.provider import event_text

CALL = {"functionCall": {"name": "read", "args": {"path": "a.py"}}, "thoughtSignature": "c2ln"}
RESULT = {"functionResponse": {"name": "read", "response": {"output": "print(1)"}}}
TOOLS = [{"functionDeclarations": [{"name": "read"}, {"name": "paint"}]}, {"googleSearch": {}}]
CLI = caller_of({"user-agent": "GeminiCLI/0.72.0/auto (linux; x64)"})


def user(*parts):
    return {"role": "user", "parts": [{"text": part} if isinstance(part, str) else part for part in parts]}


def model(*parts):
    return user(*parts) | {"role": "model"}


def read(*contents, **fields):
    return RequestReader().read(gemini.FORMAT, json.dumps({"contents": contents} | fields).encode())


@pytest.mark.parametrize(
    ("path", "name", "purpose"),
    [
        ("/v1beta/models/gemini-2.5-pro:generateContent", "gemini-2.5-pro", Purpose.TURN),
        ("/x/v1/projects/p/locations/l/publishers/google/models/g:streamGenerateContent", "g", Purpose.TURN),
        ("/v1/models/g:countTokens", "g", Purpose.COUNT),
        ("/v1internal:streamGenerateContent", None, Purpose.TURN),
    ],
)
def test_the_path_names_the_model(path, name, purpose):
    endpoint = endpoint_of(path)
    assert (endpoint.format.model, endpoint.purpose) == (name, purpose)
    assert endpoint_of(path.rpartition(":")[0] + ":embedContent") is None


def test_a_reply_reads_the_same_whole_as_events_as_a_list_and_wrapped():
    body, events = answers.gemini(
        {}, Say("Let me look.", ("read", {"path": "a.py"})), "1", answers.Bill(500, 200)
    )
    whole = read_reply(gemini.FORMAT, json.dumps(body).encode())
    assert [part.kind for part in whole.parts] == [Kind.MESSAGE, Kind.TOOL_CALL]
    assert whole.usage == Usage(500, 90, 200, 0, 40) and whole.complete
    for stream in ("".join(map(event_text, events)), json.dumps(events), json.dumps({"response": body})):
        assert read_reply(gemini.FORMAT, stream.encode()) == whole
    assert not read_reply(gemini.FORMAT, json.dumps(events[:-1]).encode()).complete


def test_either_spelling_and_any_signature_give_the_same_history():
    respelled = {"function_call": CALL["functionCall"], "thought_signature": "skip"}
    one = read(user("Hi."), model(CALL), user(RESULT))
    other = read(user("Hi."), model(respelled), user({"function_response": RESULT["functionResponse"]}))
    assert prefix_hashes(one.parts) == prefix_hashes(other.parts)
    assert [part.call_id for part in one.parts] == [None, "read", "read"]


def test_a_result_that_the_ai_sdk_wrapped_has_its_own_text_and_the_key_of_the_whole():
    response = {"name": "bash", "content": "F\n1 failed"}
    result = {"functionResponse": {"name": "bash", "response": response}}
    [part] = read(user(result)).parts
    assert part.text == "F\n1 failed"
    assert part.identity == parts.result_part(None, response, result).identity
    assert raw_json(content_of(part)) == result


def test_a_stored_call_keeps_its_arguments_and_not_its_signature():
    stored = raw_json(content_of(read(model(CALL)).parts[0]))
    assert arguments_in(stored) == {"path": "a.py"} and "c2ln" not in str(stored)


def test_changes_keep_signatures_and_results_keep_their_turn_to_themselves():
    image = {"inlineData": {"mimeType": "image/png", "data": "AAAA"}}
    result = {"functionResponse": RESULT["functionResponse"] | {"id": "7", "parts": [image]}}
    signed = {"text": "Looking.", "thoughtSignature": "dGV4dA"}
    request = read(user("Hi.", image), model(signed, CALL), user(result), tools=TOOLS)
    texts = {1: "", 4: "[image]", 5: "Hm.", 6: '{"omitted": "x"}', 7: "[result]"}
    body = json.loads(revised(request, Revision(texts, ((3, "Note."), (7, "Pin.")))))
    assert body["tools"] == [{"functionDeclarations": [{"name": "read"}]}, {"googleSearch": {}}]
    assert body["contents"] == [
        user("Hi.", "Note.", "[image]"),
        model(signed | {"text": "Hm."}, CALL | {"functionCall": {"name": "read", "args": {"omitted": "x"}}}),
        user({"functionResponse": {"name": "read", "id": "7", "response": {"output": "[result]"}}}),
        user("Pin."),
    ]


def test_the_work_of_googles_own_tools_cannot_be_changed():
    [part] = read(model({"executableCode": {"code": "1 + 1"}})).parts
    assert not is_changeable(part.kind, part.raw, part.text)


def test_a_request_to_code_assist_is_changed_inside_its_envelope():
    outer = {"model": "gemini-2.5-pro", "project": "p", "request": {"contents": [user("Hi.")], "labels": {}}}
    request = RequestReader().read(gemini.FORMAT, json.dumps(outer).encode())
    assert request.model == "gemini-2.5-pro"
    outer["request"]["contents"] = [user("Hi.", "Pin.")]
    assert json.loads(revised(request, Revision(additions=((0, "Pin."),)))) == outer


def test_what_gemini_cli_adds_to_a_prompt_is_not_the_users():
    context = "<session_context>\n- **Workspace Directories:**\n  - /srv/my shop\n</session_context>"
    parts = read(user(context, "See @a.py", "\n--- Content from referenced files ---", "print(1)")).parts
    assert [part.kind for part in parts] == [Kind.REMINDER, Kind.MESSAGE, Kind.REMINDER, Kind.REMINDER]
    assert (parts[0].role, working_folder(parts)) == (Role.SYSTEM, "/srv/my shop")


def test_only_gemini_clis_requests_with_its_tools_are_turns():
    summariser = {"parts": [{"text": "Write a <state_snapshot>."}]}
    requests = [{"tools": TOOLS}, {"tools": TOOLS[1:]}, {}, {"systemInstruction": summariser}]
    purposes = [purpose_of(read(user("Hi."), **fields), CLI, Purpose.TURN) for fields in requests]
    assert purposes == [Purpose.TURN, Purpose.SIDE, Purpose.SIDE, Purpose.COMPACTION]
    assert purpose_of(read(user("Hi.")), caller_of({}), Purpose.TURN) is Purpose.TURN


def test_windows_and_prices_are_known():
    assert window_of("gemini-3-pro-preview") == window_of("gemini-9-unheard-of") == 1_048_576
    assert (
        rates_of("gemini-3-pro-preview", 300_000, 0).input > rates_of("gemini-3-pro-preview", 1_000, 0).input
    )


async def test_a_call_that_gemini_cli_gives_an_id_is_one_block(proxy):
    client = GeminiCli(proxy)
    calls = await client.work(noise("a"), noise("b"))
    sql = "SELECT call_id FROM blocks WHERE kind = 'tool_call' ORDER BY number"
    assert [call_id for (call_id,) in await proxy.workspace.database.rows(sql)] == calls


@pytest.mark.parametrize("headers", [{}, {"user-agent": "a-gateway/1.0"}, {"x-anna-agent": "mine"}])
async def test_a_session_whose_beginning_was_cut_is_known_by_its_calls(proxy, headers):
    client = GeminiCli(proxy)
    await client.work(noise("a"), noise("b"))
    first = client.id
    client.history[:3] = [client.user("In short, a file was read.")]
    client.history.append(client.user("Go on."))
    await client.turn(Say("Done."), headers)
    assert client.id == first
