import bz2
import gzip
import lzma

import pytest

from anna_tui import text_files
from anna_tui.errors import AnnaError
from anna_tui.wire.compression import zstd

TEXT = "# Überblick\nname = '文脈 🙂'\n" * 5_000
SAVED = {
    "plain": TEXT.encode(),
    "bom": TEXT.encode("utf-8-sig"),
    "crlf": TEXT.replace("\n", "\r\n").encode(),
    "cr": TEXT.replace("\n", "\r").encode(),
    "utf-16": TEXT.replace("\n", "\r\n").encode("utf-16"),
    "utf-16-be": f"\ufeff{TEXT}".encode("utf-16-be"),
}
PACKERS = {
    "none": bytes,
    "gzip": gzip.compress,
    "zstd": zstd.compress,
    "xz": lzma.compress,
    "bzip2": bz2.compress,
}


def streamed(path):
    with text_files.open_text(path, limit=2**20) as stream:
        return "".join(stream)


@pytest.mark.parametrize("way", SAVED)
def test_every_way_of_saving_gives_the_same_text(tmp_path, way):
    path = tmp_path / "whatever it holds.gz"
    path.write_bytes(SAVED[way])
    assert text_files.read_text(path) == TEXT
    for name, pack in PACKERS.items():
        path.write_bytes(pack(SAVED[way]))
        assert streamed(path) == TEXT, name


def test_line_ends_can_be_kept(tmp_path):
    (path := tmp_path / "block").write_bytes("a\r\nb\rc\n".encode("utf-16"))
    assert text_files.read_text(path, newline="") == "a\r\nb\rc\n"


@pytest.mark.parametrize("read", [text_files.read_text, streamed])
@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"])
def test_utf_32_and_utf_16_without_a_mark_are_refused(tmp_path, read, encoding):
    (path := tmp_path / "notes").write_bytes("name = 1".encode(encoding))
    with pytest.raises(AnnaError, match=r"nor UTF-16 with a byte-order mark\. Save it as UTF-8"):
        read(path)


@pytest.mark.parametrize("packer", ["gzip", "zstd", "xz", "bzip2"])
def test_a_compressed_file_that_is_cut_damaged_or_huge_is_refused_with_the_cause(tmp_path, packer):
    path, whole = tmp_path / "notes", PACKERS[packer](TEXT.encode())
    for data, cause in (
        (whole[:-9], "damaged or cut short"),
        (whole[:8] + b"\xff" * 40 + whole[48:], "damaged or cut short"),
        (PACKERS[packer](b" " * 2**21), "unpacks to more than 1 MB"),
    ):
        path.write_bytes(data)
        with pytest.raises(AnnaError, match=f"notes .*{cause}"):
            streamed(path)


@pytest.mark.parametrize(
    ("data", "line"),
    [
        ("a\nb\ncafé".encode("cp1252"), 3),
        ("a\nb".encode("utf-16")[:-1], 2),
        ("上\n上上b".encode("utf-16")[:-1], 2),  # one byte of U+4E0A is a line feed's
    ],
)
def test_the_line_that_is_not_text_is_named(tmp_path, data, line):
    (path := tmp_path / "notes").write_bytes(data)
    with pytest.raises(AnnaError, match=rf"notes is not UTF-8 text \(line {line}\)"):
        text_files.read_text(path)


def test_an_empty_file_is_empty_text_and_a_missing_one_is_an_error(tmp_path):
    (path := tmp_path / "empty").touch()
    assert text_files.read_text(path) == streamed(path) == ""
    with pytest.raises(AnnaError, match=r"Cannot read .*No such file"):
        text_files.read_text(tmp_path / "missing")
