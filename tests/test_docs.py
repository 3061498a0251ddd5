import re

import pytest

from anna_tui.config import Config
from tests.manual import DOCS, pages

PAGES = [DOCS.parent / "README.md", *sorted(DOCS.glob("*.md"))]


def test_commands_and_keys_are_as_the_code_has_them():
    assert [file.name for file, text in pages() if file.read_text() != text] == [], "python -m tests.manual"


def test_every_setting_is_described():
    text = (DOCS / "configuration.md").read_text()
    assert [name for name in Config.__struct_fields__ if f"`{name}" not in text] == []


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in PAGES[0].read_text()] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path.replace("%5B", "[").replace("%5D", "]") if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]
