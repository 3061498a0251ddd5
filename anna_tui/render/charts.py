"""The statistics as rows of a chart."""

from collections.abc import Callable, Sequence

from msgspec import Struct

from anna_tui import display
from anna_tui.model.findings import Tone
from anna_tui.model.statistics import Outlay, Statistics
from anna_tui.render.allowances import name_of, percent, share_rows, timing
from anna_tui.render.costs import outlay_dollars, outlay_notes, outlay_sections
from anna_tui.render.history import duration_cell, share_cell

_EIGHTHS = "▁▂▃▄▅▆▇█"
_GOOD_RATE, _FAIR_RATE = 0.9, 0.7
_MOST_IN_SECTION = 10


class Bar(Struct, frozen=True):
    label: str
    figures: tuple[str, ...] = ()
    """Without any, the row is a line of text."""
    share: float = 0
    trend: str = ""
    """A sparkline, shown in place of a bar."""
    tone: Tone = Tone.HEADING


class Chart(Struct, frozen=True):
    headings: tuple[str, ...]
    """The headings of the label and of each figure."""
    bars: list[Bar]
    empty: str


def commonest(found: Statistics) -> Chart:
    most = max((each.count for each in found.actions), default=1)
    bars = [Bar(a.name, (f"{a.count:,}", duration_cell(a.seconds)), a.count / most) for a in found.actions]
    return Chart(("Action", "Count", "Mean time"), bars, "No actions yet.")


def success(found: Statistics) -> Chart:
    bars = [
        Bar(each.name, (share_cell(rate), f"{each.failures:,}", f"{each.count:,}"), rate, tone=_tone(rate))
        for each in found.actions
        if (rate := each.success_rate) is not None
    ]
    bars.sort(key=lambda bar: bar.share)
    return Chart(("Action", "Success", "Failed", "Count"), bars, "No action has ended yet.")


def commands(found: Statistics) -> Chart:
    most = max((each.count for each in found.commands), default=1)
    bars = [
        Bar(c.command, (c.source, f"{c.count:,}", f"{c.failures:,}", f"{c.helpful:,}"), c.count / most)
        for c in found.commands
    ]
    return Chart(("Command", "From", "Uses", "Failed", "Helpful"), bars, "No command has been used yet.")


def cost(found: Statistics) -> Chart:
    total = found.totals

    def bar(label: str, outlay: Outlay, most: float) -> Bar:
        counts = display.tokens(outlay.prompt_tokens), display.tokens(outlay.output_tokens)
        return Bar(label, (*counts, outlay_dollars(outlay, total)), outlay.cost / most if most else 0)

    bars = [bar("Total", total, 0), *map(Bar, outlay_notes(total))]
    for kind, rows in outlay_sections(found, _MOST_IN_SECTION).items():
        most = max((outlay.cost for _, outlay in rows), default=0)
        bars += Bar(""), Bar(f"By {kind}")
        bars += (bar(*row, most) for row in (reversed(rows) if kind == "day" else rows))
    return Chart(
        ("", "Prompt", "Output", "Cost"), bars if total.requests else [], "No request with known usage yet."
    )


def plan(found: Statistics) -> Chart:
    bars: list[Bar] = []
    for each in found.limits:
        tone = Tone.BAD if each.used >= 1 else Tone.WARNING if each.is_nearly_used else Tone.GOOD
        bars += (
            Bar(name_of(each, found.limits), (percent(each.used),), min(1, each.used), tone=tone),
            Bar(timing(each, found.at)),
        )
        bars += (
            Bar(f"  {label}", (words,), min(1, share))
            for label, words, share in share_rows(each, _MOST_IN_SECTION, "~")
        )
        bars.append(Bar(""))
    empty = "No open allowance is known. They come from `anna run`, and from what transcripts say of limits."
    return Chart(("Allowance", "Used"), bars, empty)


def resources(found: Statistics) -> Chart:
    points = found.resources
    series: dict[str, tuple[list[float | None], Callable[[float], str]]] = {
        "Memory in use": ([point.memory for point in points], share_cell),
        "Disk in use": ([point.disk for point in points], share_cell),
        "Load": ([point.load for point in points], "{:.1f}".format),
        "Under strain": ([point.unhealthy / point.samples for point in points], share_cell),
    }
    bars = [
        Bar(name, (spell(known[-1]), spell(max(known))), trend=_trend(values, max(1, *known)))
        for name, (values, spell) in series.items()
        if (known := [value for value in values if value is not None])
    ]
    since = f"Since {display.moment(points[0].at)}" if points else ""
    return Chart((since, "Latest", "Peak"), bars, "The machine is sampled each minute while anna runs.")


CHARTS = {
    "Commonest": commonest,
    "Success": success,
    "Commands": commands,
    "Cost": cost,
    "Plan": plan,
    "Resources": resources,
}


def _tone(rate: float) -> Tone:
    return Tone.GOOD if rate >= _GOOD_RATE else Tone.WARNING if rate >= _FAIR_RATE else Tone.BAD


def _trend(values: Sequence[float | None], top: float) -> str:
    return "".join(" " if value is None else _EIGHTHS[round(value / top * 7)] for value in values)
