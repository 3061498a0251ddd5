"""The figures behind `anna stats` and the charts."""

from collections.abc import Callable, Sequence

from msgspec.structs import asdict, replace

from anna_tui.model.money import Charge
from anna_tui.model.statistics import Outlay, Statistics
from anna_tui.service.costs import charges, spending, spending_by
from anna_tui.service.history.allowances import open_allowances
from anna_tui.service.sessions import all_sessions
from anna_tui.service.workspace import Workspace
from anna_tui.store.history import tallies

_RESOURCE_POINTS = 48


async def statistics(
    workspace: Workspace,
    since: float = 0.0,
    session_id: str | None = None,
    project: str | None = None,
    limit: int = 20,
) -> Statistics:
    """Commands and resources belong to no session or project. Allowances are the account's, as they stand."""
    database = workspace.database
    charged = [c for c in await charges(workspace, since, session_id) if project in (None, c.call.project)]
    sessions = await all_sessions(workspace)
    subscribed = {each.id for each in sessions if each.on_plan}
    on_plan = [charge for charge in charged if charge.call.session_id in subscribed]
    folders = {each.project: each.project_folder for each in sessions}
    titles: dict[str | None, str | None] = {each.id: each.title for each in sessions}

    def by(key: Callable[[Charge], str | None]) -> list[Outlay]:
        equivalents = {name: spent.cost for name, spent in spending_by(on_plan, key).items()}
        return [
            Outlay(**asdict(spent), equivalent_cost=equivalents.get(name, 0.0), name=name)
            for name, spent in spending_by(charged, key).items()
        ]

    return Statistics(
        at=workspace.clock(),
        actions=await tallies.actions(database, since, session_id, project, limit),
        commands=await tallies.commands(database, since, limit),
        totals=Outlay(**asdict(spending(charged)), equivalent_cost=spending(on_plan).cost),
        projects=_dearest_first(by(lambda charge: folders.get(charge.call.project))),
        sessions=_dearest_first(
            [replace(each, title=titles.get(each.name)) for each in by(lambda charge: charge.call.session_id)]
        ),
        models=_dearest_first(by(lambda charge: charge.model)),
        days=by(lambda charge: charge.call.day),
        limits=await open_allowances(workspace),
        resources=await tallies.resources(database, since, _RESOURCE_POINTS),
    )


def _dearest_first(outlays: Sequence[Outlay]) -> list[Outlay]:
    return sorted(outlays, key=lambda each: (-each.cost, -each.prompt_tokens))
