"""The statistics as rows of a chart."""

from collections.abc import Callable, Sequence

from msgspec import Struct

from anna_tui import display
from anna_tui.model.findings import Tone
from anna_tui.model.statistics import Statistics
from anna_tui.render.history import duration_cell, share_cell

_EIGHTHS = "▁▂▃▄▅▆▇█"
_GOOD_RATE, _FAIR_RATE = 0.9, 0.7


class Bar(Struct, frozen=True):
    label: str
    figures: tuple[str, ...]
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
    most = max((day.prompt_tokens + day.output_tokens for day in found.days), default=0) or 1
    bars = []
    for day in reversed(found.days):
        dollars = display.dollars(day.cost) + ("+?" if day.unpriced_requests else "")
        figures = display.tokens(day.prompt_tokens), display.tokens(day.output_tokens), dollars
        bars.append(Bar(day.day, figures, (day.prompt_tokens + day.output_tokens) / most))
    return Chart(("Day", "Prompt", "Output", "Cost"), bars, "No request with known usage yet.")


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
    "Resources": resources,
}


def _tone(rate: float) -> Tone:
    return Tone.GOOD if rate >= _GOOD_RATE else Tone.WARNING if rate >= _FAIR_RATE else Tone.BAD


def _trend(values: Sequence[float | None], top: float) -> str:
    return "".join(" " if value is None else _EIGHTHS[round(value / top * 7)] for value in values)
