"""The words that say what a request is about, as opposed to those of the routine around any change."""

from anna_tui.memory.text.words import stem_of, words_in
from anna_tui.regexes import Regex

_LINKS = Regex(r"\bhttps?://\S{1,500}|\b[MP]Rs\b")
_ROUTINE = frozenset(
    map(
        stem_of,
        """add address adjust apply change check continue create decrease finish fix handle implement increase
        look lower make open proceed put raise reduce reply rerun resolve respond run see set split start take
        delete drop remove try update verify
        amend branch commit main master merge mr pr prs pull push rebase squash
        comment discussion feedback finding issue nit review reviewer suggestion thread
        broken build error fail failure green lint linter pass problem red test
        code file stuff thing way work
        actually ahead already anything directly else everything first good great last latest logical maybe
        meaningful need new next okay one remaining right separate something still sure thank think two want
        well yeah yes""".split(),  # noqa: SIM905
    )
)


def topic_words(text: str) -> list[str]:
    """A text's words in order, without those that fit any task. "Address the review comments" has none."""
    return [word for word in words_in(_LINKS.sub("", text)) if stem_of(word) not in _ROUTINE]
