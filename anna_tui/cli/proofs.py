"""The command that proves which step turned a check red."""

import asyncio
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Annotated

import typer

from anna_tui.cli.options import AsJson, Commands, Project, positive
from anna_tui.cli.terminal import confirm, print_json, print_lines, print_text, say
from anna_tui.display import plural, printable
from anna_tui.errors import AnnaError
from anna_tui.model.breakages import Breakage
from anna_tui.model.proofs import Limits, Progress, Proof, ProofProposal
from anna_tui.render import proofs
from anna_tui.render.steps import step_record
from anna_tui.service.memory.queries import find_breakage, open_memory, what_broke
from anna_tui.service.proofs import runs
from anna_tui.service.proofs.plans import Plan, approve, plan_proof, revoke_approvals
from anna_tui.service.steps.queries import find_step
from anna_tui.service.workspace import Workspace

app = Commands()
_STOPS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


@app.command()
async def prove(
    workspace: Workspace,
    breakage_id: Annotated[
        str | None,
        typer.Argument(
            metavar="[BREAKAGE]", help="As `anna broke` lists it. By default, the latest open one."
        ),
    ] = None,
    project: Project = None,
    yes: Annotated[bool, typer.Option("--yes", help="Agree to this command, in this project.")] = False,
    timeout: Annotated[
        int | None, typer.Option(callback=positive, metavar="SECONDS", help="The limit for each run.")
    ] = None,
    network: Annotated[bool, typer.Option("--network", help="Let the check reach the network.")] = False,
    revoke: Annotated[bool, typer.Option("--revoke", help="Take back all that you agreed to here.")] = False,
    as_json: AsJson = False,
) -> None:
    """Run a failing check again on snapshots, to find the step that broke it."""
    name, _ = await open_memory(workspace, project)
    if revoke:
        if breakage_id:
            raise AnnaError("--revoke is for all of a project's commands. Give it without a breakage.")
        count = await revoke_approvals(workspace, name)
        text = f"Took back your agreement to {plural(count, 'command')}."
        return print_json({"revoked": count}) if as_json else print_text(text)
    breakage, config = await _chosen(workspace, name, breakage_id), workspace.config
    plan = await plan_proof(
        workspace, breakage, Limits(timeout or config.proof_seconds, network or config.proof_network)
    )
    if not plan.proposal.is_approved:
        _ask(plan.proposal, yes)
        await approve(workspace, plan)
    proof = await _until_stopped(workspace, plan)
    if not as_json:
        return print_lines(proofs.report(proof))
    step = step_record(await find_step(workspace, proof.step.id)) if proof.step else None
    return print_json({"breakage_id": breakage.id, **proofs.proof_record(proof), "step": step})


async def _chosen(workspace: Workspace, project: str, breakage_id: str | None) -> Breakage:
    if breakage_id is not None:
        return await find_breakage(workspace, breakage_id)
    if not (found := await what_broke(workspace, project, 1, only_open=True)):
        raise AnnaError("Nothing is red here. `anna broke` lists earlier breakages, which can be proved too.")
    return found[0]


def _ask(proposal: ProofProposal, yes: bool) -> None:
    print("\n".join(printable(line.text) for line in proofs.proposal(proposal)), file=sys.stderr)
    question = "Run it, now and for later proofs in this project?"
    if not yes and not confirm(question, without_terminal="Nothing was run. Add --yes to agree."):
        raise AnnaError("Nothing was run.")


async def _until_stopped(workspace: Workspace, plan: Plan) -> Proof:
    """Proves. A signal to stop first ends the check and removes its copy."""
    loop = asyncio.get_running_loop()
    received: list[int] = []
    with _status() as show:
        task = asyncio.create_task(runs.prove(workspace, plan, show))

        def stop(number: int) -> None:
            if not received:
                task.cancel()
            received.append(number)

        for number in _STOPS:
            if signal.getsignal(number) is not signal.SIG_IGN:  # as under nohup
                loop.add_signal_handler(number, stop, number)
        await asyncio.wait([task])
    if task.cancelled():
        say("The proof was cancelled.")
        raise typer.Exit(128 + received[0])
    return task.result()


@contextmanager
def _status() -> Iterator[Callable[[Progress], None]]:
    if not sys.stderr.isatty():
        yield lambda _: None
        return
    from rich.console import Console
    from rich.text import Text

    with Console(stderr=True).status("Starting", spinner="line", refresh_per_second=4) as status:
        yield lambda progress: status.update(Text(f"{proofs.progress(progress)}. Ctrl-C cancels."))
