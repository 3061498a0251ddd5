"""Search in a large made-up store, in process, beside a scan of the same texts. The target is 100 ms.

usage: python -m tests.benchmarks.search [BLOCKS]
"""

import asyncio
import random
import sys
import tempfile
import time
from contextlib import closing
from itertools import accumulate
from pathlib import Path
from statistics import median

from anna_tui.config import Config
from anna_tui.model.hits import HitType
from anna_tui.service.search import search, update_index
from anna_tui.service.workspace import open_workspace
from anna_tui.store.compression import TEXT, PackingConnection, packed

BLOCKS_PER_SESSION = 1_000
PROJECTS = 20
SYLLABLES = [first + second for first in "bdfgklmnprstvz" for second in "aeiou"]
WORDS = [a + b + c for a in SYLLABLES for b in SYLLABLES for c in SYLLABLES[:10]]
random.Random(0).shuffle(WORDS)


def texts(count):
    """Words by Zipf's law. Most texts are short, and one in fifty is a long output."""
    chance, weights = random.Random(1), list(accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))
    for number in range(count):
        words = chance.choices(WORDS, cum_weights=weights, k=600 if number % 50 == 0 else 20)
        yield " ".join(words) + " -> 数据库连接" * (number % 500 == 0)


def fill(store, count):
    with closing(PackingConnection(store)) as connection, connection:
        insert = f"INSERT INTO contents VALUES (NULL, randomblob(16), {packed('?1')})"
        connection.executemany(insert, zip(texts(count)))
        connection.executescript(f"""
            CREATE TEMP VIEW made AS SELECT id, 's' || (id / {BLOCKS_PER_SESSION}) AS session,
                id % {BLOCKS_PER_SESSION} AS number FROM contents;
            INSERT INTO sessions SELECT session, NULL, 'codex', 'openai', 'gpt-5', NULL,
                '/srv/p' || (id / {BLOCKS_PER_SESSION} % {PROJECTS}), NULL, min(id), max(id),
                0, 0, 0, 0, NULL, '', NULL, 0 FROM made GROUP BY session;
            INSERT INTO blocks SELECT session, number, 'b' || id, id, 'tool_result', 'user', NULL, NULL
                FROM made;
            INSERT INTO versions SELECT 'b' || id, 1, id, '', id, '{{}}', '{{}}', '' FROM made;
            INSERT INTO turns SELECT session, id, number / 2, id, 'wire', 'gpt-5', '0-' || number, '', NULL,
                0, 0, 0, 0, 0, NULL, NULL, NULL, NULL, NULL FROM made WHERE number % 2;
            INSERT INTO edits SELECT NULL, 'e' || id, '', 0, id, session, number, 'b' || id, NULL, 0, '', '',
                NULL, 'cart.py', 'edit', NULL, '', '', '', '' FROM made WHERE id % 20 = 2;
            INSERT INTO decisions SELECT 'd' || id, 'task', '/srv/p0', session, id, 'medium', NULL, 'anna',
                'session', {TEXT}, 'b' || id, NULL, 'active', NULL, {TEXT}
                FROM made JOIN contents USING (id) WHERE id % 20 = 1;
        """)


async def timed(job):
    """Of the processor, which a busy machine disturbs less than the clock."""
    started = time.process_time()
    result = await job
    return (time.process_time() - started) * 1_000, result


async def main(count):
    with tempfile.TemporaryDirectory() as folder:
        async with open_workspace(Path(folder, "context.db"), Config()) as workspace:
            database, common, rare = workspace.database, WORDS[0], WORDS[-1]
            fill(database.path, count)
            unindexed = await database.value("PRAGMA page_count")
            indexing, _ = await timed(update_index(database))
            share = await database.value("PRAGMA page_count") / unindexed - 1
            scan, _ = await timed(
                database.value(f"SELECT count(*) FROM contents WHERE instr({TEXT}, ?)", rare)
            )
            print(f"{count:,} blocks; indexed in {indexing / 1_000:.1f} s, for {share:.0%} more store")
            print(f"{'a scan of the texts':28}{scan:7.1f} ms")
            for name, text, options in (
                ("the commonest word", common, {}),
                ("a rare word", rare, {}),
                ("no such word", "walrus", {}),
                ("three common words", " ".join(WORDS[:3]), {}),
                ("common and rare", f"{common} {WORDS[3000]}", {}),
                ("two rare words", f"{rare} {WORDS[-2]}", {}),
                ("a phrase", f'"{WORDS[5]} {WORDS[9]}"', {}),
                ("the start of a word", WORDS[500][:5], {}),
                ("the start of the commonest", common[:5], {}),
                ("Chinese", "连接", {}),
                ("symbols alone", "->", {}),
                ("in the oldest session", common, {"session_id": "s0"}),
                ("in a project", common, {"project": "/srv/p1"}),
                ("decisions alone", common, {"types": [HitType.DECISION]}),
                ("edits alone", common, {"types": [HitType.EDIT]}),
            ):
                runs = [await timed(search(workspace, text, **options)) for _ in range(5)]
                taken = median(milliseconds for milliseconds, _ in runs)
                print(f"{name:28}{taken:7.1f} ms {taken / scan:6.2f} of the scan {len(runs[0][1]):3} hits")


if __name__ == "__main__":
    asyncio.run(main(int(sys.argv[1]) if sys.argv[1:] else 1_000_000))
