from anna_tui.store import leases


async def test_a_lease_has_one_holder_until_it_lapses(workspace):
    attempts = [("a", 0), ("b", 1), ("a", 10), ("b", 20), ("b", 26)]
    granted = [await leases.claim(workspace.database, "job", holder, now) for holder, now in attempts]
    assert granted == [True, False, True, False, True]
