"""Prices and receipts in words, for the interface and the command line alike."""

from collections import Counter
from pathlib import PurePath

from anna_tui import display
from anna_tui.model.money import Price
from anna_tui.model.statistics import Outlay, Statistics
from anna_tui.model.turns import Extras
from anna_tui.steering.receipts import Receipt, ReceiptLine

ON_PLAN = "Dollars are list-price equivalents: the session runs on a subscription."


def price_lines(price: Price) -> list[tuple[str, str]]:
    removed, saving = display.tokens(abs(price.tokens_removed)), price.saving_per_request
    return [
        ("Tokens removed" if price.tokens_removed >= 0 else "Tokens added", removed),
        ("Cached again", display.tokens(price.tokens_recached)),
        ("Thinking lost", display.plural(price.thinking_lost, "block")),
        ("One-off cost", display.dollars(price.cost_once)),
        ("Saving per request", display.dollars(saving and max(0, saving))),
        ("Pays back", payback(price)),
    ]


def payback(price: Price) -> str:
    if price.payback_requests is None or price.tokens_removed < 0:
        return "never"
    return (
        f"after {display.plural(price.payback_requests, 'request')}" if price.payback_requests else "at once"
    )


def price_in_brief(price: Price, on_plan: bool) -> str:
    lost = f", loses {display.plural(price.thinking_lost, 'thinking block')}" if price.thinking_lost else ""
    once = "once (list-price equivalent)" if on_plan else "once"
    cost = f"{display.dollars(price.cost_once)} {once}" if price.cost_once is not None else "price unknown"
    return f"-{display.tokens(price.tokens_removed)}, {cost}{lost}, pays back {payback(price)}"


def receipt_total(receipt: Receipt) -> str:
    saved = receipt.saved
    if receipt.cost is None or saved is None:
        return "The cost is unknown: a model has no price. Give it one in config.toml."
    effect = (
        "anna changed nothing"
        if not saved
        else f"anna {'saved' if saved > 0 else 'added'} ~{display.dollars(abs(saved))}"
    )
    if receipt.copied_turns:
        effect += f". Not counted: {display.plural(receipt.copied_turns, 'turn')} copied from another session"
    if receipt.on_plan:
        return f"On a subscription: {display.dollars(receipt.cost)} in list-price equivalents. {effect}."
    return f"Spent {display.dollars(receipt.cost)} at list prices. {effect}."


RECEIPT_HEADINGS = (
    ">turn",
    ">prompt",
    ">read",
    ">written",
    ">output",
    ">cost",
    ">anna",
    "cache miss; extras",
)


def receipt_row(line: ReceiptLine) -> tuple[str, ...]:
    usage = line.usage
    counts = (usage.prompt_tokens, usage.cache_read_tokens, usage.cache_write_tokens, usage.output_tokens)
    effect = f"{'-' if line.saved > 0 else '+'}{display.dollars(abs(line.saved))}" if line.saved else ""
    miss = f"{display.tokens(line.miss.tokens)}: {line.miss.explanation}" if line.miss else ""
    return (
        str(line.turn or line.purpose),
        *map(display.tokens, counts),
        display.dollars(line.cost),
        effect,
        "; ".join(filter(None, (miss, _extras(usage.extras)))),
    )


def _extras(extras: Extras) -> str:
    """What was billed that the counts do not show."""
    passes = len(extras.passes) > 1 and f"{len(extras.passes)} passes"
    noun = "web search" if extras.web_searches == 1 else "web searches"
    searches = extras.web_searches and f"{extras.web_searches} {noun}"
    return ", ".join(remark for remark in (extras.tier, passes, searches) if remark)


def outlay_sections(found: Statistics, most: int) -> dict[str, list[tuple[str, Outlay]]]:
    """The dearest projects, sessions and models, and every day, each with its label."""
    names = Counter(PurePath(each.name or "").name for each in found.projects)

    def project_label(folder: str) -> str:
        name = PurePath(folder).name
        return name if name and names[name] == 1 else folder or "no project"

    return {
        "project": [(project_label(each.name or ""), each) for each in found.projects[:most]],
        "session": [(session_label(each.name, each.title), each) for each in found.sessions[:most]],
        "model": [(each.name or "", each) for each in found.models[:most]],
        "day": [(each.name or "", each) for each in found.days],
    }


def session_label(session_id: str | None, title: str | None) -> str:
    return display.one_line(f"{session_id[:8]} {title or ''}", 60) if session_id else "no session"


def outlay_dollars(outlay: Outlay, total: Outlay) -> str:
    """Its cost, with the marks that `outlay_notes` explains."""
    mark = "*" if outlay.equivalent_cost else " " if total.equivalent_cost else ""
    return display.dollars(outlay.cost) + ("+?" if outlay.unpriced_requests else "") + mark


def outlay_notes(total: Outlay) -> list[str]:
    notes = []
    if total.equivalent_cost:
        part = display.dollars(total.equivalent_cost)
        notes.append(f"* Has list-price equivalents: at least {part} ran on a subscription.")
    if total.unpriced_requests:
        notes.append(
            f"+? Leaves out {display.plural(total.unpriced_requests, 'request')} with no known price."
        )
    return notes
