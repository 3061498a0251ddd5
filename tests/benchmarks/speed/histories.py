"""Folders of made-up transcripts, and stores with those imported."""

import shutil
from itertools import pairwise

from tests.benchmarks.speed.material import write_session
from tests.benchmarks.speed.processes import Home

USUAL_BYTES = 4_000_000


def sessions_of(bench, count, size):
    def write(folder):
        for number in range(count):
            write_session(folder, number, lambda _, written: written >= size)

    return bench.made(f"{count} sessions of {size} bytes", write)


def crowded(bench):
    """A home that has imported many short sessions and a usual one. Also their folder, and that one's id."""
    count = bench.size(2_000, 200)

    def fill(folder):
        usual = write_session(folder / "files", 0, lambda _, written: written >= USUAL_BYTES)
        for number in range(1, count):
            write_session(folder / "files", number, lambda steps, _: steps >= 5, read_lines=40)
        _import(folder, usual)

    folder = bench.made(f"a store of {count} sessions", fill)
    return _copy(bench, folder), folder / "files", (folder / "session").read_text()


def long_context(bench, blocks):
    """A home with one session that was never compacted, and its id."""

    def fill(folder):
        def is_enough(steps, _):
            return 3 * steps >= blocks  # a remark, a call and its result

        _import(folder, write_session(folder / "files", 0, is_enough, read_lines=30, compacts=False))

    folder = bench.made(f"a store of {blocks} blocks", fill)
    return _copy(bench, folder), (folder / "session").read_text()


def growing(bench, blocks, turns):
    """A home with a transcript of that many blocks. Also the file, and the lines of each turn to come."""
    home, sizes = bench.home(), []

    def is_enough(steps, written):
        if 3 * steps >= blocks:
            sizes.append(written)
        return len(sizes) > turns

    session = write_session(home.folder / "files", 0, is_enough, read_lines=30, compacts=False)
    file = home.folder / "files" / f"{session}.jsonl"
    whole = file.read_bytes()
    file.write_bytes(whole[: sizes[0]])
    return home, file, [whole[start:stop] for start, stop in pairwise(sizes)]


def _import(folder, session):
    Home(folder).anna("import", folder / "files")
    (folder / "session").write_text(session)


def _copy(bench, folder):
    home = bench.home()
    shutil.copytree(folder / "anna", home.folder / "anna")
    return home
