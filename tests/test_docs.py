import re
import shlex
from urllib.parse import unquote

import pytest
import typer

from anna_tui.cli.main import app
from anna_tui.config import Config
from tests.manual import DOCS, REFERENCE, pages

ROOT = DOCS.parent
SOURCE = ROOT / "anna_tui"
README = ROOT / "README.md"
PAGES = sorted(DOCS.rglob("*.md"))

each_page = pytest.mark.parametrize("page", [README, *PAGES], ids=lambda page: str(page.relative_to(ROOT)))


def anchors(page):
    prose = re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)
    headings = re.findall(r"^#+ (.*)", prose, re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def example_commands(page):
    """The arguments of each `anna` command in the page's shell examples."""
    for block in re.findall(r"```(?:sh|console)\n(.*?)```", page.read_text(), re.DOTALL):
        for arguments in re.findall(r"^(?:\$ )?anna (.*)", block, re.MULTILINE):
            yield shlex.split(arguments, comments=True)


def test_commands_and_keys_are_as_the_code_has_them():
    assert [file.name for file, text in pages() if file.read_text() != text] == [], "python -m tests.manual"


def test_the_settings_page_has_every_setting_and_no_other():
    first_cells = re.findall(r"^\| `(\w+)", (REFERENCE / "settings.md").read_text(), re.MULTILINE)
    assert set(first_cells) == set(Config.__struct_fields__)


async def test_every_table_is_described(workspace):
    text = (REFERENCE / "store.md").read_text()
    tables = await workspace.database.rows("SELECT name FROM sqlite_master WHERE type IN ('table', 'view')")
    # SQLite's own tables, and those that it keeps for an FTS5 index, need no description.
    ours = [name for (name,) in tables if not name.startswith("sqlite_") and "_words_" not in name]
    assert [name for name in ours if f"`{name.removesuffix('_archive')}`" not in text] == []


def test_the_readme_lists_every_page():
    assert [page for page in PAGES if f"({page.relative_to(ROOT)})" not in README.read_text()] == []


@each_page
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / unquote(path) if path else page
        assert target.exists(), path
        if anchor:
            assert anchor in anchors(target), f"{path}#{anchor}"


@each_page
def test_the_tests_and_benchmarks_that_a_page_names_exist(page):
    text = page.read_text()
    assert [path for path in re.findall(r"[` ](tests/[\w/.]*\w)", text) if not (ROOT / path).exists()] == []
    for module in re.findall(r"python -m (tests[\w.]*)", text):
        path = ROOT.joinpath(*module.split("."))
        assert path.is_dir() or path.with_suffix(".py").exists(), module


def test_the_modules_that_the_architecture_page_names_exist():
    text = (DOCS / "architecture.md").read_text()
    paths = re.findall(r"`((?!anna_tui/|tests/|snapshots/)[a-z_]+/[a-z_/]*(?:\.py)?)`", text)
    assert [path for path in paths if not (SOURCE / path).exists()] == []


@each_page
def test_example_commands_parse(page):
    group = typer.main.get_group(app)
    for name, *arguments in filter(None, example_commands(page)):
        command = group.get_command(None, name)
        assert command, name
        command.make_context(name, arguments)
