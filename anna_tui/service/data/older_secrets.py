"""Reports the secrets in records that an earlier anna stored, and redacts them when asked to."""

from anna_tui.display import first_few, plural
from anna_tui.model.doctor import Diagnosis, DiagnosisStatus
from anna_tui.service.data.forget import compact
from anna_tui.service.data.secret_search import SecretFindings, search_blocks, search_other_records
from anna_tui.service.derive.registry import derive
from anna_tui.service.search import update_index
from anna_tui.service.workspace import Workspace
from anna_tui.store.data import older_records, texts
from anna_tui.store.data.older_records import SearchState


async def find(workspace: Workspace) -> SecretFindings:
    database, findings = workspace.database, SecretFindings()
    if states := await older_records.reviews(database):
        for session_id in filter(None, states):
            await search_blocks(database, session_id, findings)
            # What showed it to be a secret may be redacted by now.
            if states[session_id] is SearchState.KEPT:
                findings.kept.add(session_id)
        await search_other_records(database, findings)
    return findings


async def redact(workspace: Workspace) -> SecretFindings:
    """Redacts the older records, and leaves nothing of their secrets in the store's files or indexes."""
    database = workspace.database
    reviewed, findings = await older_records.reviews(database), await find(workspace)
    async with database.transaction():
        await texts.replace_versions(database, findings.versions)
        await texts.replace_values(database, findings.replacements)
        affected = await texts.erase_copies(database, findings.sessions) if findings.count else []
        for session_id in reviewed:
            if session_id in findings.kept:
                await older_records.mark(database, session_id, SearchState.KEPT)
            else:
                await older_records.remove(database, session_id)
    try:
        await derive(workspace, batch=affected)
        await update_index(database)
    finally:
        await compact(workspace)
    return findings


def described(findings: SecretFindings) -> str:
    sessions = len(findings.sessions - {None})
    return plural(findings.count, "older record") + (f" of {plural(sessions, 'session')}" if sessions else "")


def check_of(findings: SecretFindings) -> Diagnosis | None:
    """The doctor's warning about the findings. None if there is nothing to say."""
    details, remedies = [], []
    if findings.count:
        details.append(f"Found in {described(findings)}, from before anna knew them.")
        remedies.append("Run `anna doctor --redact`.")
    if sessions := sorted(filter(None, findings.kept)):
        named = first_few([each[:8] for each in sessions])
        details.append(f"Pins or changes that anna must send as they are hold some, in {named}.")
        remedies.append("Once such a session is over, remove it with `anna forget --session`.")
    if None in findings.kept:
        details.append("A rule in force holds one.")
        remedies.append("Withdraw the rule, and then run `anna doctor --redact`.")
    if not details:
        return None
    return Diagnosis("secrets", DiagnosisStatus.WARNING, " ".join(details), "\n".join(remedies))
