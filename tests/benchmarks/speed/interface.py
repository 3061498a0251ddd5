"""How soon the interface draws, how much, and what it costs to leave open."""

import random
import sys
from contextlib import ExitStack
from statistics import median, quantiles

import psutil

from tests.benchmarks.speed.bench import Row, ms, times
from tests.benchmarks.speed.histories import crowded, growing, long_context
from tests.benchmarks.speed.processes import ANNA, processor_seconds
from tests.benchmarks.speed.terminal import END_OF_FRAME, terminal

_DRAWN = b" blocks"  # in a zone's title, once the session is on the screen
_EMPTY_APP = f"""
import textual.app, textual.widgets
class Nothing(textual.app.App):
    def compose(self):
        return [textual.widgets.Static("no{_DRAWN.decode()}")]
Nothing().run()
"""
_BLOCKS, _KEY_REPEAT, _BETWEEN_KEYS = 10_000, 1 / 30, 0.2
_SHORT, _LONG = 300, 3_000  # blocks


def first_frame(bench):
    home, folder, session = crowded(bench)
    commands = {"anna": [*ANNA, "open", session], "empty": [sys.executable, "-c", _EMPTY_APP]}
    taken = {name: [] for name in commands}
    for _ in range(1 + bench.size(11, 3)):
        for name in random.sample(list(commands), 2):
            with terminal(home, *commands[name]) as screen:
                taken[name].append(screen.seconds_until(_DRAWN))
    own, floor = (median(each[1:]) for each in taken.values())  # the first fills the caches
    yield Row(
        f"First frame, with {len(list(folder.iterdir())):,} sessions stored",
        f"at most {times(1.7)} an empty Textual app",
        f"{times(own / floor)}: {ms(own)} against {ms(floor)}",
        own <= 1.7 * floor,
    )


def keys(bench):
    home, session = long_context(bench, _BLOCKS)
    presses, taken = bench.size(100, 50), []
    with terminal(home, *ANNA, "open", session) as screen:
        _settle(screen)
        for key in "2g":  # the top of the middle zone, which holds nearly all
            screen.press(key)
            screen.watch(1)
        for _ in range(presses):
            screen.press("j")
            taken.append(screen.seconds_until(END_OF_FRAME))
            screen.watch(_BETWEEN_KEYS)
        drawn = b""
        for _ in range(2 * presses):
            screen.press("j")
            drawn += screen.watch(_KEY_REPEAT)
        per_move = len(drawn + screen.watch(1)) / (2 * presses)
    figure = f"{ms(median(taken))} (95th percentile {ms(quantiles(taken, n=20)[-1])})"
    yield Row(f"Key to repaint with {_BLOCKS:,} blocks", "median under 16 ms", figure, median(taken) < 0.016)
    yield Row(
        "Output while a key is held", "at most 2 kB a move", f"{per_move / 1e3:.2f} kB", per_move <= 2e3
    )


def idle(bench):
    home, _, session = crowded(bench)
    seconds = bench.size(150, 10)  # long enough for each of its periodic jobs
    with terminal(home, *ANNA, "open", session) as screen:
        _settle(screen)
        before = processor_seconds(screen.pid)
        screen.watch(seconds)
        share = (processor_seconds(screen.pid) - before) / seconds
    yield Row("Idle interface, with its follower", "under 1% of a core", f"{share:.2%}", share < 0.01)


def live_turn(bench):
    """Two interfaces follow a transcript each, and the two grow in turn."""
    turns, spent = bench.size(40, 10), dict.fromkeys((_SHORT, _LONG), 0.0)
    with ExitStack() as stack:
        following = {}
        for blocks in spent:
            home, file, coming = growing(bench, blocks, 1 + turns)
            _settle(screen := stack.enter_context(terminal(home, *ANNA, "open", file)))
            following[blocks] = screen, file, coming
        for turn in range(1 + turns):
            for blocks in random.sample(list(spent), 2):
                screen, file, coming = following[blocks]
                seconds = _cost_of_turn(screen, file, coming[turn], blocks // 3 + turn + 1)
                spent[blocks] += seconds if turn else 0  # the first loads code
    short, long = (each / turns for each in spent.values())
    yield Row(
        f"A live turn with {_LONG:,} blocks, against {_SHORT}",
        f"at most {times(2)} the interface's processor time",
        f"{times(long / short)}: {ms(long)} against {ms(short)}",
        long <= 2 * short,
    )


def _cost_of_turn(screen, file, lines, number):
    """The interface's processor time, from the turn's arrival until it has no more to draw."""
    process = psutil.Process(screen.pid)
    before = sum(process.cpu_times()[:2])
    with file.open("ab") as transcript:
        transcript.write(lines)
    screen.seconds_until(f"turn {number}".encode())
    while screen.watch(1.5):
        pass
    return sum(process.cpu_times()[:2]) - before


def _settle(screen):
    """Until the work that follows the first frame is done, or for a minute."""
    screen.seconds_until(_DRAWN)
    for _ in range(30):
        before = processor_seconds(screen.pid)
        screen.watch(2)
        if processor_seconds(screen.pid) - before < 0.1:
            return
