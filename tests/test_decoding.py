import gzip

import pytest

from anna_tui import decoding
from anna_tui.errors import AnnaError

TEXT = "# Überblick\nname = '文脈 🙂'\n" * 5_000
SAVED = {
    "plain": TEXT.encode(),
    "bom": TEXT.encode("utf-8-sig"),
    "crlf": TEXT.replace("\n", "\r\n").encode(),
    "cr": TEXT.replace("\n", "\r").encode(),
    "utf-16": TEXT.replace("\n", "\r\n").encode("utf-16"),
    "utf-16-le": TEXT.encode("utf-16-le"),
    "utf-16-be": TEXT.encode("utf-16-be"),
    "utf-32": TEXT.encode("utf-32"),
    "gzip": gzip.compress(TEXT.encode()),
    "gzip of utf-16": gzip.compress(TEXT.encode("utf-16")),
}


@pytest.mark.parametrize("way", SAVED)
def test_every_way_of_saving_gives_the_same_text(tmp_path, way):
    path = tmp_path / "file"
    path.write_bytes(SAVED[way])
    assert decoding.read_text(path) == TEXT
    with decoding.open_text(path) as stream:
        assert "".join(stream) == TEXT


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ("a\nb\ncafé".encode("cp1252"), r"not UTF-8 text \(line 3\)"),
        (SAVED["gzip"][:-40], "damaged or cut short"),
        (SAVED["utf-16"][:-1], "neither UTF-8 nor UTF-16"),
        (b"PK\x03\x04rest", "packed with zip"),
        (gzip.compress(b" " * 2**21), "unpacks to more than 1 MB"),
    ],
    ids=["cp1252", "cut gzip", "cut utf-16", "zip", "bomb"],
)
def test_what_is_not_text_is_refused_with_the_cause(data, cause):
    with pytest.raises(AnnaError, match=f"notes.toml.*{cause}"):
        decoding.decode_text(data, "notes.toml", limit=2**20)


def test_an_empty_file_is_empty_text_and_a_missing_one_is_an_error(tmp_path):
    assert decoding.decode_text(b"", "empty") == ""
    with pytest.raises(AnnaError, match=r"Cannot read .*No such file"):
        decoding.read_text(tmp_path / "missing")
