"""A rule offers an enforcement only where its words are plain."""

import pytest

from anna_tui.memory.rules.offers import offer_for
from anna_tui.model.decisions import Enforcement


@pytest.mark.parametrize(
    ("text", "offer"),
    [
        ("Never edit anything under migrations/. It has already run.", {"protect": ("migrations/",)}),
        ("Don't touch the billing folder.", {"protect": ("billing/",)}),
        ("From now on, never modify `uv.lock` by hand", {"protect": ("uv.lock",)}),
        ("Never force-push.", {"forbid": ("git push --force",)}),
        ("never run git reset --hard here", {"forbid": ("git reset --hard",)}),
        ("Use pnpm, not npm.", {"forbid": ("npm",)}),
        ("Never use --no-verify", {"forbid": ("git commit --no-verify", "git push --no-verify")}),
        ("Always run `make check`.", {"require": ("make check",)}),
        ("Run go test before you finish.", {"require": ("go test",)}),
    ],
)
def test_plain_words(text, offer):
    assert offer_for(text) == Enforcement(**offer)


@pytest.mark.parametrize(
    "text",
    [
        "Keep commits small.",
        "Never edit a migration that has shipped.",
        "Never push without asking.",
        "Never push. Only do it when I say so.",
        "Don't commit to master directly",
        "Never use `any`.",
        "Don't change `load_user`.",
        "Never run npm in the docs folder.",
        "Always run `pytest` before a release.",
        "Always run `a && b`.",
    ],
)
def test_words_that_leave_room(text):
    assert offer_for(text) is None
