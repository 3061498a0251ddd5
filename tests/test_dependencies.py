"""What pyproject.toml declares is what the code imports."""

import ast
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
# Python 3.14 has `compression`, and earlier ones have `backports`, so one of the two is always missing.
NOT_INSTALLED = {"anna_tui", "tests", "compression", "backports", *sys.stdlib_module_names, "_typeshed"}


def imported_in(folder):
    modules = set()
    for file in (ROOT / folder).rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                modules.update(alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                modules.add(node.module)
    return {module.partition(".")[0] for module in modules} - NOT_INSTALLED


def modules_of(requirements):
    declared = {canonicalize_name(Requirement(each).name) for each in requirements}
    return {
        module
        for module, distributions in packages_distributions().items()
        if declared.intersection(map(canonicalize_name, distributions))
    }


def test_every_library_that_anna_imports_is_a_dependency():
    imported = imported_in("anna_tui")
    assert {"textual", "yaml", "pygments"} <= imported  # the last is imported inside a function
    assert imported - modules_of(PROJECT["dependencies"]) == set()


def test_every_library_that_the_tests_import_is_declared():
    declared = PROJECT["dependencies"] + PROJECT["optional-dependencies"]["dev"]
    assert imported_in("tests") - modules_of(declared) == set()
