"""Conventions of the source that neither ruff nor the import contracts can state."""

import ast
from collections import Counter
from pathlib import Path

import anna_tui

SOURCE, TESTS = Path(anna_tui.__file__).parent, Path(__file__).parent
TERMS_OF_THE_FIELD = {"steering", "recording", "thinking"}
TEST_FOLDERS_WITHOUT_A_PACKAGE = {"e2e", "support", "benchmarks"}


def nodes_in(folder):
    for file in sorted(folder.rglob("*.py")):
        for node in ast.walk(ast.parse(file.read_text())):
            yield file.relative_to(folder), node


def private_names_used_by(node):
    match node:
        case ast.ImportFrom(module=str(module), names=names) if module.startswith("anna_tui"):
            found = [each.name for each in names]
        case ast.Call(func=ast.Attribute(attr="setattr"), args=[*target, _]):
            found = [each.value.split(".")[-1] for each in target if isinstance(each, ast.Constant)]
        case _:
            found = []
    return [name for name in found if name.startswith("_") and not name.endswith("__")]


def test_no_module_is_named_with_a_gerund():
    names = {part for file in SOURCE.rglob("*.py") for part in file.relative_to(SOURCE).with_suffix("").parts}
    words = {word for name in names for word in name.split("_")}
    assert {word for word in words if word.endswith("ing")} <= TERMS_OF_THE_FIELD


def test_no_two_public_classes_share_a_name():
    names = Counter(node.name for _, node in nodes_in(SOURCE) if isinstance(node, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1 and not name.startswith("_")] == []


def test_the_tests_mirror_the_packages():
    folders = {file.parent.relative_to(TESTS) for file in TESTS.rglob("test_*.py")}
    mirrored = [each for each in folders if not TEST_FOLDERS_WITHOUT_A_PACKAGE & set(each.parts)]
    assert [each for each in mirrored if not (SOURCE / each / "__init__.py").exists()] == []


def test_no_test_imports_or_patches_a_private_name():
    assert [(str(file), name) for file, node in nodes_in(TESTS) for name in private_names_used_by(node)] == []
