"""Proofs as lines and as JSON."""

from collections.abc import Iterator

from msgspec.structs import asdict

from anna_tui.display import plural, timestamp
from anna_tui.jsonio import Json
from anna_tui.model.findings import Line, Tone
from anna_tui.model.proofs import Progress, Proof, ProofProposal, ProofResult, Trial, TrialKind, TrialReading

NOT_ISOLATED = (
    "Without a working bubblewrap, only the project's own files are a copy. The check can reach the network,"
    " and can change your other files. Unless Linux's Landlock guards them, those include the project's"
    " dependencies and whatever it finds by a full path."
)
_PURPOSES = {
    TrialKind.CONTROL: "Control",
    TrialKind.ALONE: "Test alone",
    TrialKind.SEARCH: "Search",
    TrialKind.REPEAT: "Repeat",
    TrialKind.WITHOUT_STEP: "Cross-check",
    TrialKind.OLD_TEST: "Cross-check",
    TrialKind.NEW_TEST: "Cross-check",
}
_READINGS = {TrialReading.GREEN: Tone.GOOD, TrialReading.RED: Tone.BAD, TrialReading.SKIPPED: Tone.DIM}


def proposal(found: ProofProposal) -> Iterator[Line]:
    place = "" if found.folder == "." else f", in {found.folder}"
    steps = plural(found.steps, "step")
    yield Line(f"To search {steps}, anna will run this several times on copies of the project{place}:")
    yield Line(f"  {found.command}", Tone.HEADING)
    yield Line(
        f"It runs the agent's code outside the agent's sandbox, for at most {found.limits.seconds:g} s a run."
    )
    if found.is_isolated:
        network = "It can reach the network" if found.limits.has_network else "It has no network"
        yield Line(f"{network}, can read your files, and can write only to the copy and /tmp.")
    else:
        yield Line(NOT_ISOLATED, Tone.WARNING)


def progress(found: Progress) -> str:
    left = plural(found.candidates, "step")
    return f"Run {len(found.trials) + 1}, {left} in question. {_PURPOSES[found.purpose]}: {found.state}"


def report(proof: Proof) -> Iterator[Line]:
    yield Line(conclusion(proof), Tone.HEADING if proof.is_conclusive else Tone.WARNING)
    yield from evidence(proof)


def evidence(proof: Proof) -> Iterator[Line]:
    yield from (Line(f"  {note}") for note in proof.notes)
    if proof.result is ProofResult.RANGE:
        yield from (Line(f"  {step.id}  {', '.join(step.files[:5])}", about=step.id) for step in proof.steps)
    yield from map(trial, proof.trials)
    if not proof.is_isolated:
        yield Line("  These runs were not isolated: there was no working bubblewrap.", Tone.DIM)


def conclusion(proof: Proof) -> str:
    return proof.because if proof.is_conclusive else f"Could not reproduce it. {proof.because}"


def trial(found: Trial) -> Line:
    why = f": {found.why}" if found.why else ""
    text = f"  {_PURPOSES[found.purpose]:<11}  {found.reading:<7}  {found.seconds:5.1f} s  {found.state}{why}"
    return Line(text, _READINGS[found.reading])


def proof_record(proof: Proof) -> Json:
    """A proof that names its steps by id."""
    return {
        "result": proof.result,
        "because": proof.because,
        "at": timestamp(proof.at),
        "command": proof.command,
        "test": proof.test or None,
        "step_id": proof.step and proof.step.id,
        "step_ids": [step.id for step in proof.steps],
        "notes": proof.notes,
        "runs": list(map(asdict, proof.trials)),
        "isolated": proof.is_isolated,
    }
