"""The rows of the review's tables."""

from collections.abc import Iterator

from anna_tui.display import plural
from anna_tui.model.findings import Tone
from anna_tui.model.reviews import NetFile, Review, ReviewStep
from anna_tui.model.steps import Actor
from anna_tui.render.review_details import STATE_TONES
from anna_tui.render.reviews import STATES, finding_line, note_of, remarks_on
from anna_tui.ui.review.table_pane import Cell, TableRow

_AUTHORS = {Actor.AGENT: Tone.DIM, Actor.OUTSIDE: Tone.WARNING, Actor.ANNA: Tone.HEADING}


def finding_rows(review: Review) -> Iterator[TableRow]:
    for each in review.findings:
        cells = (
            Cell(each.kind.label, finding_line(each).tone),
            Cell(f"step {each.step}" if each.step else "", Tone.DIM),
            Cell(each.text),
        )
        yield TableRow(each.id, each, cells)


def step_rows(review: Review) -> Iterator[TableRow]:
    for step in review.steps:
        first, *others = dict.fromkeys(file.path for file in step.files) or [""]
        cells = (
            Cell(str(step.number), Tone.DIM, is_number=True),
            Cell(step.by, _AUTHORS[step.by]),
            Cell(f"{first} (+{len(others)})" if others else first, share=0.25),
            *_size(step),
            Cell(STATES[step.checks], STATE_TONES.get(step.checks, Tone.DIM)),
            Cell(note_of(step), Tone.BAD if step.broke else Tone.PLAIN),
        )
        yield TableRow(step.id, step, cells)


def file_rows(review: Review) -> Iterator[TableRow]:
    for file in review.files:
        found = dict.fromkeys(each.kind.label for each in review.findings if each.file == file.path)
        cells = (
            Cell(file.path, share=0.5),
            *_size(file),
            Cell(plural(len(file.steps), "step"), Tone.DIM),
            Cell(", ".join(filter(None, (*found, remarks_on(file)))), Tone.WARNING if found else Tone.DIM),
        )
        yield TableRow(file.path, file, cells)


def _size(change: ReviewStep | NetFile) -> Iterator[Cell]:
    for sign, count, tone in (("+", change.added, Tone.GOOD), ("-", change.removed, Tone.BAD)):
        yield Cell(f"{sign}{count}", tone if count else Tone.DIM, is_number=True)
