from anna_tui.machine import caches


def test_a_cache_is_read_only_if_it_is_whole_and_of_the_same_edition(home):
    file = home / "folder/cache"
    assert caches.read(file, "1") is None
    caches.write(file, "1", b"data")
    assert (caches.read(file, "1"), caches.read(file, "2")) == (b"data", None)
    file.write_bytes(file.read_bytes()[:-1])
    assert caches.read(file, "1") is None


def test_a_cache_that_cannot_be_written_is_done_without(home):
    (home / "file").touch()
    caches.write(home / "file/cache", "1", b"data")
    assert caches.read(home / "file/cache", "1") is None
