"""Whatever the user and the agent do, no request is refused, and the prefix changes only for a directive."""

import random
from contextlib import suppress

import pytest

from anna_tui.errors import AnnaError
from anna_tui.model.directives import Position
from anna_tui.service import changing, directing, pinning
from anna_tui.service.directing import standing_in
from anna_tui.service.notices import latest_notices
from anna_tui.service.workspace import open_workspace
from tests.support.answers import Say
from tests.support.clients import CLIENTS, ClaudeCode, noise
from tests.support.proxy import proxy_for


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
        await changing.commit(self.workspace, proposal, waits=waits)
        self.has_queued |= waits
        # What has not been sent yet changes no prefix, so a queued change may go at once.
        return not waits

    async def drop(self):
        lesson = self.chance.choice([None, "That was a dead end."])
        return await self.commit(
            await changing.propose_drop(self.workspace, await self.some_blocks(), lesson)
        )

    async def compress(self):
        return await self.commit(await changing.propose_compress(self.workspace, await self.some_blocks()))

    async def edit(self):
        [block] = await self.some_blocks(1)
        return await self.commit(
            await changing.propose_edit(self.workspace, block, f'{{"n": {self.chance.random()}}}')
        )

    async def undo(self):
        return bool(await directing.undo(self.workspace, await self.client.session()))

    async def redo(self):
        return bool(await directing.redo(self.workspace, await self.client.session()))

    async def note(self):
        await changing.add_note(self.workspace, await self.client.session(), f"Note {self.chance.random()}.")

    async def pin(self):
        await self.client.pin_text(f"Rule {self.chance.random()} holds.", self.chance.choice(list(Position)))

    async def pin_block(self):
        await pinning.pin(self.workspace, await self.some_blocks(1), self.chance.choice(list(Position)))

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
                        for pin in await pinning.pinned_texts(
                            workspace, await standing_in(workspace, play.client.id)
                        )
                        if pin.typed
                    )
                    changes, play.before = changes + (not now.extends(play.before)), now
        assert changes and not provider.refusals and not await latest_notices(workspace)
