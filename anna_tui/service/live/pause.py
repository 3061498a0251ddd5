"""Stops a request before it is steered, so that autopilot or the user can change its blocks."""

from anna_tui.model.directives import Controls
from anna_tui.model.turns import Purpose
from anna_tui.service.live.exchange import Captured, Identity, Incoming
from anna_tui.service.live.queue import RecordingQueue
from anna_tui.service.steering.autopilot import brings_output_of, shorten_named, shorten_oversized
from anna_tui.service.steering.holds import wait_while_held
from anna_tui.service.workspace import Workspace
from anna_tui.steering.budget import may_be_oversized

_SHARE_OF_TIMEOUT = 0.5  # the rest of the agent's time limit is the provider's


async def pause(
    workspace: Workspace,
    queue: RecordingQueue,
    incoming: Incoming,
    identity: Identity,
    controls: Controls,
    agent_timeout: float,
) -> bool:
    """Returns whether the request was stopped, in which case its directives may have changed."""
    config, session_id = workspace.config, identity.session_id
    has_autopilot, names = controls.has_autopilot(config.autopilot), config.always_compress
    is_oversized = has_autopilot and may_be_oversized(incoming.request, config.oversized_tokens)
    is_named = bool(names) and brings_output_of(incoming.request, names)
    if not (controls.hold or is_oversized or is_named) or incoming.purpose is not Purpose.TURN:
        return False
    await queue.record_now(Captured(incoming, identity, incoming.at))  # directives need its blocks stored
    if is_named:
        await shorten_named(workspace, session_id, names)
    if is_oversized:
        await shorten_oversized(workspace, session_id)
    seconds = min(config.hold_seconds, agent_timeout * _SHARE_OF_TIMEOUT)
    if controls.hold and not await wait_while_held(workspace, session_id, incoming.at, seconds):
        queue.post_notice(
            f"A request was held for {seconds:.0f} s, so anna sent it and ended the hold"
            " before the agent gave up.",
            session_id,
        )
    return True
