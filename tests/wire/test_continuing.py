"""What is carried over from one request to the next never changes the result."""

import json
import random

import pytest

from anna_tui.jsonio import Unreadable
from anna_tui.model.parts import Kind
from anna_tui.steering.rewrites import RequestIndex
from anna_tui.wire.providers import anthropic, gemini
from anna_tui.wire.recent import CAPACITY_BYTES, MOST_ENTRIES, request_cache
from anna_tui.wire.request import RequestReader
from anna_tui.wire.rewrite import Revision, revised
from anna_tui.wire.split import split, split_after

TEXTS = ["Go on.", "Go on.", 'a "quoted" {brace}, ]', "żółć", "Done."]


def said(text, role="user"):
    return {"role": role, "content": [{"type": "text", "text": text}]}


def body_of(*texts):
    return json.dumps({"messages": [said(text) for text in texts], "model": "m"}).encode()


def conversation(chance, format):
    """It grows, is cut back and changes in the middle, and the fields around it change too."""
    history, system = [], "Be brief."
    style = chance.choice([{}, {"indent": 2}, {"separators": (",", ":"), "ensure_ascii": False}])
    history_first = chance.random() < 0.5
    for _ in range(40):
        history += [chance.choice(TEXTS) for _ in range(chance.randrange(1, 4))]
        match chance.randrange(12):
            case 0:
                del history[chance.randrange(len(history)) + 1 :]
            case 1:
                history[chance.randrange(len(history))] = "Changed."
            case 2:
                system = [
                    {"type": "text", "text": text} for text in chance.sample(TEXTS, chance.randrange(3))
                ]
        if format is gemini.FORMAT:
            contents = [{"role": "user", "parts": [{"text": text}]} for text in history]
            fields = [("model", "m"), ("request", {"contents": contents})]
        else:
            messages = [said(text, ("user", "assistant")[at % 2]) for at, text in enumerate(history)]
            fields = [("system", system), ("messages", messages)]
        yield json.dumps(dict(fields[::-1] if history_first else fields), **style).encode()


@pytest.mark.parametrize("format", [anthropic.FORMAT, gemini.FORMAT], ids=["plain", "in an envelope"])
@pytest.mark.parametrize("seed", range(12))
def test_a_request_reads_and_is_rewritten_as_if_it_were_the_first(seed, format):
    chance, reader, places, written = random.Random(seed), RequestReader(), None, {}
    for body in conversation(chance, format):
        carried, fresh = reader.read(format, body), RequestReader().read(format, body)
        assert (carried.fields, carried.messages) == (fresh.fields, fresh.messages)
        assert (carried.parts, carried.starts) == (fresh.parts, fresh.starts)
        places, expected = (
            places.moved_to(carried) if places else RequestIndex.of(carried),
            RequestIndex.of(fresh),
        )
        assert [*places.keys.items()] == [*expected.keys.items()]
        assert [*places.prefix_hashes.items()] == [*expected.prefix_hashes.items()]
        spoken = [index for index, part in enumerate(fresh.parts) if part.kind is Kind.MESSAGE]
        revision = Revision(
            dict.fromkeys(spoken[::5], chance.choice(["Cut.", "Cut.", "Gone."])),
            tuple((index, "Added.") for index in spoken[:: chance.choice([2, 4])]),
        )
        assert json.loads(revised(carried, revision, written)) == json.loads(revised(fresh, revision))


def test_only_the_new_end_of_a_request_is_scanned():
    earlier = split(body_of(*"abcdefghijkl"), anthropic.FORMAT).layout
    found = split_after(earlier, body_of(*"abcdefghijKLM"), anthropic.FORMAT)
    assert (found.shared, len(found.messages)) == (10, 13)


@pytest.mark.parametrize(
    "ending",
    [
        b', {"role": "user", "content": "half \\ud83d"}], "model": "m"}',
        b'], "messages": [{"role": "user", "content": "The last of two fields counts."}]}',
        b'], "messages": "Only text."}',
    ],
)
def test_an_unusual_end_is_read_as_if_it_were_the_first(ending):
    reader, start = RequestReader(), body_of("a", "b")
    reader.read(anthropic.FORMAT, start)
    body = start[: start.rindex(b"]")] + ending
    assert reader.read(anthropic.FORMAT, body).parts == RequestReader().read(anthropic.FORMAT, body).parts


@pytest.mark.parametrize("ending", [b"", b", 3]}", b"1]}", b".5]}", b"]} and more"])
def test_a_broken_end_is_refused_although_the_start_is_known(ending):
    reader, start = RequestReader(), body_of("a", "b")
    reader.read(anthropic.FORMAT, start)
    with pytest.raises(Unreadable):
        reader.read(anthropic.FORMAT, start[: start.rindex(b"]")] + ending)


def test_what_is_kept_stays_within_its_limit():
    sizes = request_cache(int)
    for name in "abca":
        sizes[name] = CAPACITY_BYTES * 0.4
    assert list(sizes) == ["c", "a"]
    sizes["large"] = CAPACITY_BYTES * 5
    assert list(sizes) == ["large"]


def test_what_is_never_renewed_is_let_go():
    sizes = request_cache(int)
    sizes.update(dict.fromkeys(range(1000), 1))
    assert len(sizes) == MOST_ENTRIES
    sizes.expire(sizes.timer() + 3600)
    assert not list(sizes)
