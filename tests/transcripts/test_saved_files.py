"""However a file was saved, it gives what the clean one gives, or a message that names the cause."""

import gzip
import json
import lzma
import os
import re
from datetime import datetime, timedelta, timezone

import pytest

from anna_tui import json_stream
from anna_tui.service.imports.importer import import_paths
from anna_tui.service.workspace import open_workspace
from anna_tui.transcripts import documents, lines
from anna_tui.transcripts.times import parse_time
from anna_tui.transcripts.transcript import Transcript
from tests.support.histories import NEW, OLD, WRITERS, remembered, work_in
from tests.support.transcripts import START, ClaudeLog

ISO_TIME = re.compile(r"2026-12-01T[\d:]+Z")


def records_in(text):
    return [json.loads(text)] if text.startswith("{\n") else list(map(json.loads, text.splitlines()))


def respelled(spell):
    return lambda text: ISO_TIME.sub(lambda found: spell(datetime.fromisoformat(found[0])), text).encode()


def dumped(**options):
    return lambda text: "\n".join(json.dumps(each, **options) for each in records_in(text)).encode()


ANY_TEXT = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16 and crlf": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "big-endian utf-16": lambda text: f"\ufeff{text}".encode("utf-16-be"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "gzip": lambda text: gzip.compress(text.encode()),
    "xz": lambda text: lzma.compress(text.encode()),
    "no last line end": lambda text: text.rstrip("\n").encode(),
    "trimmed lines": lambda text: re.sub(r" +\n", "\n", text).encode(),
}
JSON_ONLY = {
    "blank lines": lambda text: ("\n" + text.replace("\n", "\n \n")).encode(),
    "pretty": dumped(indent=4, ensure_ascii=False),
    "compact": dumped(separators=(",", ":")),
    "in a list": lambda text: json.dumps(records_in(text), indent=1).encode(),
    "a line of chatter first": lambda text: f"Exporting session\n{text}".encode(),
    "another zone": respelled(lambda at: at.astimezone(timezone(timedelta(hours=5.5))).isoformat(" ")),
    "mail dates": respelled(lambda at: f"{at:%a, %d %b %Y %H:%M:%S} GMT"),
}


def steps_of(path):
    os.utime(path, (START.timestamp(),) * 2)
    transcript, steps = Transcript(path), []
    while not transcript.finished:
        steps += transcript.read_batch()
    assert not transcript.file.warnings
    return steps


@pytest.mark.parametrize("format", WRITERS)
def test_every_way_of_saving_a_file_gives_the_same_steps(project, format):
    path = work_in(format, project / "saved.txt")
    text, clean = path.read_text(), steps_of(path)
    assert sum(bool(step.call) for step in clean) == 3
    for way, save in (ANY_TEXT | ({} if format == "aider" else JSON_ONLY)).items():
        path.write_bytes(save(text))
        assert steps_of(path) == clean, way


@pytest.mark.parametrize("format", ["gemini document", "opencode", "request"])
def test_a_large_document_is_read_in_pieces_whatever_the_order_of_its_fields(project, format, monkeypatch):
    path = work_in(format, project / "saved.json")
    [document] = records_in(path.read_text())
    clean = steps_of(path)
    monkeypatch.setattr(json_stream, "CHUNK", 7)
    monkeypatch.setattr(documents, "LONGEST_READ_WHOLE", 7)
    for fields in (document, dict(reversed(document.items()))):
        path.write_text(json.dumps(fields, indent=1))
        assert steps_of(path) == clean


@pytest.mark.parametrize("format", WRITERS)
@pytest.mark.parametrize(
    ("folder", "separator"), [("/srv/my shop/магазин", "/"), (r"C:\Users\Zoë\my shop", "\\")]
)
async def test_edits_and_runs_are_found_in_any_folder(workspace, project, format, folder, separator):
    (project / "old chats").mkdir()
    work_in(format, project / "old chats" / "记录", folder, separator)
    report = await import_paths(workspace, [project])
    assert (report.imported, report.failures, report.warnings, report.skipped_lines) == (1, [], [], {})
    assert await remembered(workspace) == ([("src/cart.py", f"-{OLD}\n+{NEW}")], ["passed", "failed"])
    assert await workspace.database.rows("SELECT folder, turns FROM sessions") == [(folder, 3)]
    assert await workspace.database.value("SELECT count(*) FROM breakages") == 1


@pytest.mark.parametrize(
    "spelling",
    [
        "2026-12-01T10:00:00Z",
        "2026-12-01t10:00:00z",
        "2026-12-01 10:00:00",
        "2026-12-01 10:00:00 UTC",
        "2026-12-01 05:00:00 -0500",
        "2026/12/1 10:00",
        "20261201T100000Z",
        "Tue, 01 Dec 2026 11:00:00 +0100",
        "Tue Dec 01 2026 11:00:00 GMT+0100 (Central European Standard Time)",
        1796119200,
        1796119200000,
        "1796119200000",
    ],
)
def test_a_time_is_read_however_it_is_spelled(spelling):
    assert parse_time(spelling) == START.timestamp()


async def test_a_time_that_could_be_two_is_named_and_not_guessed_at(workspace, project):
    path = work_in("claude-code", project / "a.jsonl")
    path.write_text(ISO_TIME.sub("01/12/2026 10:00", path.read_text()))
    [warning] = (await import_paths(workspace, [path])).warnings
    assert "'01/12/2026 10:00'" in warning


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "It is empty."),
        ("{}".encode("utf-16-be"), "nor UTF-16 with a byte-order mark"),
        (b"PK\x03\x04", "packed with zip"),
        (gzip.compress(b"{}" * 99)[:15], "damaged or cut short"),
        (b'{"anna_export": 1}\n', "anna restore"),
        (b'{\n"info": {\n"id": "se', "cut short, damaged or too large at line 2"),
        (b"[" * 100_000, "too large at line 1"),
        (b'{"name": "a package"}', "is not a transcript of Claude Code"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
async def test_a_file_that_cannot_be_read_is_refused_with_the_cause(workspace, project, data, cause):
    (project / "file").write_bytes(data)
    [failure] = (await import_paths(workspace, [project / "file"])).failures
    assert cause in failure


async def test_what_comes_before_the_cut_in_a_document_or_in_gzip_is_kept(project):
    document, log = work_in("opencode", project / "a.json"), ClaudeLog(project / "b.jsonl")
    document.write_bytes(document.read_bytes()[:-200])
    log.chat(100)
    log.path.write_bytes(gzip.compress(log.path.read_bytes())[:-30])
    for path, least in ((document, 2), (log.path, 90)):
        async with open_workspace(path.with_suffix(".db")) as workspace:
            [warning] = (await import_paths(workspace, [path])).warnings
            assert "cut short" in warning
            assert await workspace.database.value("SELECT turns FROM sessions") >= least


async def test_a_line_beyond_the_limits_is_skipped_and_the_rest_is_read(workspace, project, monkeypatch):
    monkeypatch.setattr(
        "anna_tui.service.imports.importer.BYTES_WORTH_A_PROCESS", 2**30
    )  # it would not see the lower limit
    monkeypatch.setattr(lines, "MAX_RECORD_BYTES", 2**20)
    log = ClaudeLog(project / "a.jsonl")
    log.chat(1)
    log.user("x" * 3 * 2**20)
    log.append('{"type": "user", "message": ' + "[" * 5_000 + "]" * 5_000 + "}\n")
    log.chat(1)
    assert len((await log.view(workspace)).turns) == 2
    assert (log.report.skipped_lines, "a line of more than 1 MB" in log.report.warnings[0]) == (
        {str(log.path): 2},
        True,
    )


@pytest.mark.parametrize(
    ("format", "field", "right", "wrong"),
    [
        ("claude-code", "type", "user", "User"),
        ("claude-code", "type", "assistant", "bot"),
        ("codex", "type", "session_meta", "session-meta"),
        ("codex", "type", "response_item", "item"),
        ("codex", "type", "event_msg", " Event_msg"),
        ("gemini lines", "type", "gemini", "model"),
        ("gemini document", "type", "user", "user."),
        ("opencode", "role", "user", "User"),
        ("opencode", "type", "tool", "tools"),
    ],
)
async def test_a_misspelled_record_is_named(workspace, project, format, field, right, wrong):
    path = work_in(format, project / "saved.txt")
    path.write_text(path.read_text().replace(f'"{field}": "{right}"', f'"{field}": "{wrong}"', 1))
    [warning] = (await import_paths(workspace, [path])).warnings
    assert f"unknown {field} {wrong!r}" in warning
