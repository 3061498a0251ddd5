"""A connection for an interface, which has to go on reading, and to quit, while a write waits for a lock."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager

from anna_tui.errors import StoreError
from anna_tui.store.database import Database
from anna_tui.store.faults import is_locked

_PAUSE = 0.02  # seconds
_PATIENCE_ONCE_LOCKED_OUT = 0.2  # or each write would sit out the same lock again


class Sharing(Database):
    """Waits on the event loop, since SQLite's own wait holds the connection and cannot be cancelled."""

    def __init__(self, usual: Database, patience: float) -> None:
        super().__init__(usual._connection, usual.path)
        self._lock = usual._lock
        self._patience = patience
        self._is_locked_out = False

    @asynccontextmanager
    async def transaction(self, *, write: bool = True) -> AsyncIterator[None]:
        began = time.monotonic()
        async with AsyncExitStack() as stack:
            while True:
                try:
                    await stack.enter_async_context(super().transaction(write=write))
                    break
                except StoreError as error:
                    if not is_locked(error) or self._gives_up(time.monotonic() - began):
                        raise
                await asyncio.sleep(_PAUSE)
            self._is_locked_out &= not write
            yield

    def _gives_up(self, waited: float) -> bool:
        self._is_locked_out |= waited > self._patience
        return self._is_locked_out and waited > _PATIENCE_ONCE_LOCKED_OUT

    async def _begin_writing(self) -> None:
        usual = await self.value("PRAGMA busy_timeout")
        try:
            await self.run("PRAGMA busy_timeout = 0")
            await super()._begin_writing()
        finally:
            await self.run(f"PRAGMA busy_timeout = {usual}")
