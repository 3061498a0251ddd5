"""Whatever user and agent do, no session stays refused, and only a directive changes the prefix."""

import random
from contextlib import suppress

import pytest

from anna_tui.errors import AnnaError
from anna_tui.model.directives import Position
from anna_tui.service import directives
from anna_tui.service.directives import active_directives
from anna_tui.service.notices import latest_notices
from anna_tui.service.steering.changes import add_note, commit, propose_compress, propose_drop, propose_edit
from anna_tui.service.steering.pins import pin, pinned_texts
from anna_tui.service.workspace import open_workspace
from tests.support.answers import Say
from tests.support.clients import CLIENTS, ChatScript, ClaudeCode, noise
from tests.support.proxy import proxy_for

pytestmark = pytest.mark.slow


class WithoutBinding(ClaudeCode):
    fields = {"thinking": {"type": "between_tools"}}


class Play:
    """Each event returns whether it may change what was sent before."""

    def __init__(self, client, seed, clock):
        self.client, self.chance, self.clock = client, random.Random(seed), clock
        self.has_queued = False
        self.before = None

    @property
    def workspace(self):
        return self.client.proxy.workspace

    async def some_blocks(self, most=2):
        entries = (await self.client.view()).entries
        return [entry.block for entry in self.chance.sample(entries, self.chance.randint(1, most))]

    async def commit(self, proposal):
        waits = self.chance.random() < 0.3
        await commit(self.workspace, proposal, waits=waits)
        self.has_queued |= waits
        # What has not been sent yet changes no prefix, so a queued change may go at once.
        return not waits

    async def drop(self):
        lesson = self.chance.choice([None, "That was a dead end."])
        return await self.commit(await propose_drop(self.workspace, await self.some_blocks(), lesson))

    async def compress(self):
        return await self.commit(await propose_compress(self.workspace, await self.some_blocks()))

    async def edit(self):
        [block] = await self.some_blocks(1)
        return await self.commit(
            await propose_edit(self.workspace, block, f'{{"n": {self.chance.random()}}}')
        )

    async def undo(self):
        return bool(await directives.undo(self.workspace, await self.client.session()))

    async def redo(self):
        return bool(await directives.redo(self.workspace, await self.client.session()))

    async def note(self):
        await add_note(self.workspace, await self.client.session(), f"Note {self.chance.random()}.")

    async def pin(self):
        await self.client.pin_text(f"Rule {self.chance.random()} holds.", self.chance.choice(list(Position)))

    async def pin_block(self):
        await pin(self.workspace, await self.some_blocks(1), self.chance.choice(list(Position)))

    async def idle(self):
        self.clock.now += 4000

    async def retry(self):
        history = [*self.client.history, self.next_input()]
        await self.client.send(history, Say("Busy.", status=self.chance.choice([429, 529])))

    async def rewind(self):
        history, open_call = list(self.client.history), self.client.open_call
        await self.step()
        self.client.history, self.client.open_call = history, open_call

    async def compact(self):
        if self.client.open_call:
            await self.client.give("done")
        self.before = await self.client.compact()

    def next_input(self):
        client = self.client
        if client.open_call:
            return client.result(client.open_call, noise(client.open_call, self.chance.choice([1, 80])))
        return client.user(self.chance.choice(["Go on.", "Yes.", noise("pasted", 30)]))

    async def step(self):
        self.client.history.append(self.next_input())
        call = ("Bash", {"command": f"cat {self.chance.randrange(4)}.txt"})
        return await self.client.turn(Say("Looking.", call) if self.chance.random() < 0.7 else Say("Done."))


EVENTS = [Play.drop] * 5 + [Play.compress, Play.edit] * 3 + [Play.undo] * 2
EVENTS += [Play.redo, Play.note, Play.pin, Play.pin_block, Play.idle, Play.retry, Play.rewind, Play.compact]


@pytest.mark.parametrize("make_client", [*CLIENTS, WithoutBinding])
@pytest.mark.parametrize("seed", [0, 1, 2, 11])
async def test_random_conversations(provider, clock, make_client, seed):
    play, provider.clock, changes = None, clock, 0
    async with open_workspace(clock=clock) as workspace:
        for _ in range(4):  # each round is a new proxy, with nothing in memory
            async with proxy_for(workspace, provider) as proxy:
                play = play or Play(make_client(proxy), seed, clock)
                play.client.proxy = proxy
                play.before = play.before or await play.step()
                for _ in range(12):
                    may_change, events = False, play.chance.choices(EVENTS, k=2)
                    for event in events:
                        with suppress(AnnaError):  # a refusal, which changes nothing
                            may_change |= bool(await event(play))
                    may_change |= play.has_queued and Play.idle in events  # a cold cache is a free moment
                    now = await play.step()
                    assert may_change or now.extends(play.before), events
                    assert all(
                        now.count(pin.text)
                        for pin in await pinned_texts(
                            workspace, await active_directives(workspace, play.client.id)
                        )
                        if pin.typed
                    )
                    changes, play.before = changes + (not now.extends(play.before)), now
        assert changes and not provider.refusals and not await latest_notices(workspace)


def model(name, thinking=None):
    return {"model": name} | ({"thinking": {"type": thinking}} if thinking else {})


CLAUDES = [model("claude-opus-5-6"), model("claude-opus-5-6", "between_tools"), model("claude-haiku-4-5")]
OTHERS = [model("deepseek-v4-pro", "enabled"), model("kimi-k3")]
ALIASES = [
    model("house-model"),
    model("house-model", "adaptive"),
    model("house-reasoner"),
    model("house-small"),
]
CHAT_MODELS = [model("gpt-4o"), model("devstral-medium-latest"), model("house-coder")]


class Switching(Play):
    """Between models with different rules. Their names tell those rules, except for the aliases."""

    models = ()

    async def switch(self):
        fields = self.chance.choice(self.models)
        usual = type(self.client).body
        self.client.body = lambda history: usual(self.client, history) | fields

    async def turn_after(self, events):
        for event in events:
            with suppress(AnnaError):
                await event(self)
        view = await self.client.view()
        received = await self.step()  # which asserts that the agent got its answer
        return view, received


async def play_with_switches(provider, clock, make_client, models, seed, events):
    """Yields each turn's request as it was accepted, with the view from just before it."""
    play, provider.clock = None, clock
    async with open_workspace(clock=clock) as workspace:
        for _ in range(3):
            async with proxy_for(workspace, provider) as proxy:
                play = play or Switching(make_client(proxy), seed, clock)
                play.client.proxy, play.models = proxy, models
                await play.step()
                for _ in range(12):
                    yield play, *await play.turn_after(play.chance.choices(events, k=2))


SWITCHING_EVENTS = EVENTS + [Switching.switch] * 7 + [Play.undo, Play.note] * 2


@pytest.mark.parametrize(
    ("make_client", "models", "may_be_refused"),
    [
        (ClaudeCode, CLAUDES + OTHERS, False),
        (ClaudeCode, CLAUDES + OTHERS + ALIASES, True),
        (ChatScript, CHAT_MODELS, True),
    ],
    ids=["named", "aliases", "chat"],
)
@pytest.mark.parametrize("seed", range(3))
async def test_every_directive_outlasts_model_switches(
    provider, clock, make_client, models, may_be_refused, seed
):
    changes = 0
    async for play, view, received in play_with_switches(
        provider, clock, make_client, models, seed, SWITCHING_EVENTS
    ):
        stubs = [
            e.treatment.text for e in view.entries if e.state == "dropped" and e.block.kind == "tool_result"
        ]
        pins = await pinned_texts(play.workspace, await active_directives(play.workspace, play.client.id))
        assert all(map(received.count, [*stubs, *(pin.text for pin in pins if pin.typed)]))
        assert not await latest_notices(play.workspace)
        changes += received.raw != play.client.sent
    assert changes and (may_be_refused or not provider.refusals)


async def object_to_something(play):
    phrase = play.chance.choice(["anna dropped", "anna compressed", "<pinned>", "Note from", "block_binding"])
    play.client.proxy.provider.objection = lambda received: (
        received.count(phrase) and f"{phrase} is not allowed"
    )


@pytest.mark.parametrize(
    ("make_client", "models"),
    [(ClaudeCode, CLAUDES + OTHERS + ALIASES), (ChatScript, CHAT_MODELS)],
    ids=["messages", "chat"],
)
@pytest.mark.parametrize("seed", range(3))
async def test_a_provider_with_new_objections_gets_what_it_took_again(
    provider, clock, make_client, models, seed
):
    events = SWITCHING_EVENTS + [object_to_something] * 5
    async for play, _, received in play_with_switches(provider, clock, make_client, models, seed, events):
        tries = len(provider.received)
        again = await play.client.send(play.client.history[: -len(play.client.echo(received.reply))])
        assert len(provider.received) == tries + 1 and again.extends(received)
        active = await active_directives(play.workspace, play.client.id)
        assert not active.suspended or await latest_notices(play.workspace)
    assert provider.refusals
