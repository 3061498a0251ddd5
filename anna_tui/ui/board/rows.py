"""The rows of the board's two tables."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from anna_tui import display
from anna_tui.model.board import LiveActivity, LiveRow, SessionWork
from anna_tui.model.findings import Line, Tone
from anna_tui.model.sessions import Session
from anna_tui.render import board as words
from anna_tui.ui.board.session_pane import Column, Late, SessionRow

_PROJECT, _BRANCH, _FIGURE = Column(share=0.13), Column(share=0.18), Column(is_number=True)
LIVE_COLUMNS = (Column(), Column(3, True), _PROJECT, _BRANCH, Column(share=0.11), _FIGURE, Column(), _FIGURE)
ENDED_COLUMNS = (
    *(
        Column(),
        _PROJECT._replace(may_close_up=True),
        _BRANCH,
        Column(share=0.1, needs=110),
        Column(is_number=True, needs=150),
    ),
    *(Column(8, is_number=True), Column(8), Column(7, is_number=True)),
)
_MOST_ALERTS = 2
_TELLING = 60  # a title that differs from another only later than this would look the same in its row


def live_rows(rows: Iterable[LiveRow], query: str, now: float, *, is_compact: bool) -> Iterator[SessionRow]:
    """A compact row says what its session is doing in place of its title, and not on a line below."""
    for row in rows:
        session, activity = row.session, row.activity
        alerts = list(map(words.alert_line, row.alerts))
        cells = (
            *_status(activity, now),
            Line(words.project_name(session), Tone.HEADING),
            Line(words.branch_of(row)),
            Line(words.agent_name(session), Tone.DIM),
            *(words.share_cell(row), words.checks_cell(row.checks), words.cost_cell(row)),
        )
        if _matches(query, session, activity.status, activity.doing, row.branch, *(a.text for a in alerts)):
            doing = Line(activity.doing, Tone.PLAIN if activity.status.needs_user else Tone.DIM)
            title, notes = Line(_title(session)), _first_few(alerts, 1 if is_compact else _MOST_ALERTS)
            if is_compact or not activity.doing:
                yield SessionRow(session, cells, doing if activity.doing else title, notes)
            else:
                yield SessionRow(session, cells, title, [doing, *notes])
        for each in row.subagents:
            if _matches(query, each.session, each.activity.status, each.activity.doing):
                blank = [Line()] * (len(cells) - 2)
                text = Line(f"└ {_title(each.session)}", Tone.DIM)
                yield SessionRow(each.session, (*_status(each.activity, now), *blank), text)


def ended_rows(
    ended: Sequence[tuple[Session, int]], query: str, now: float, unnamed: str | None
) -> Iterator[SessionRow]:
    """The rows of the project `unnamed` do not spend room on its name."""
    titles = Counter(_title(session)[:_TELLING] for session, _ in ended)
    for session, depth in ended:
        if _matches(query, session):
            cells = (
                Line(display.past(session.last_active, now), Tone.DIM),
                Line(
                    "" if unnamed and session.project == unnamed else words.project_name(session) or "-",
                    Tone.HEADING,
                ),
                Line(session.branch or ""),
                Line(words.agent_name(session), Tone.DIM),
                Line(display.plural(session.turns, "turn"), Tone.DIM),
            )
            has_twin = titles[_title(session)[:_TELLING]] > 1
            branch = "  " * max(0, depth - 1) + "└ " if session.parent_id else ""
            yield SessionRow(session, cells, Line(branch + _title(session)), has_twin=has_twin)


def work_cells(session: Session, work: SessionWork | None) -> Late:
    if not work:
        return Late([Line()] * 3)
    files = Line(display.plural(len(work.files), "file"), Tone.PLAIN if work.files else Tone.DIM)
    cost = Line(words.cents(work.spending, session.on_plan), Tone.DIM)
    return Late((files, words.outcome_cell(work), cost), work.last_words)


def _status(activity: LiveActivity, now: float) -> tuple[Line, Line]:
    return words.status_cell(activity.status), Line(words.since_of(activity, now), Tone.DIM)


def _title(session: Session) -> str:
    return session.title or session.id


def _first_few(alerts: list[Line], most: int) -> list[Line]:
    """The count of the others leads the last line, whose end may be cut."""
    if len(alerts) <= most:
        return alerts
    last = alerts[most - 1]
    return [*alerts[: most - 1], Line(f"! (+{len(alerts) - most}) {last.text[2:]}", last.tone)]


def _matches(query: str, session: Session, *more: str | None) -> bool:
    facts = (session.id, session.agent, session.model, session.project_folder, session.branch, session.title)
    known = " ".join(filter(None, (*facts, *more))).lower() if query else ""
    return all(word in known for word in query.lower().split())
