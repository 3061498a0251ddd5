"""Several sessions at once, some of them live."""

from anna_tui.store import leases
from tests.support.transcripts import START
from tests.support.work import ROOT, Work


class Office:
    def __init__(self, workspace, folder):
        self.workspace, self.folder = workspace, folder

    def begin(self, name, request, *, minutes_ago=5, root=ROOT, branch="main"):
        hours = (self.workspace.clock() - START.timestamp()) / 3600 - minutes_ago / 60
        work = Work(self.folder, name, hours=hours, root=root)
        work.log.common["gitBranch"] = branch
        work.ask(request)
        return work

    async def live(self, name, request, reply="Done.", **settings):
        (work := self.begin(name, request, **settings)).say(reply)
        return await self.go_live(work)

    async def go_live(self, work):
        await work.store(self.workspace)
        await leases.mark_live(self.workspace.database, [work.session], work.session, self.workspace.clock())
        return work

    async def ended(self, name, request, reply="Done.", *, minutes_ago=2_000, **settings):
        (work := self.begin(name, request, minutes_ago=minutes_ago, **settings)).say(reply)
        await work.store(self.workspace)
        return work

    async def quit(self, work):
        await leases.release(self.workspace.database, work.session, self.workspace.clock())
