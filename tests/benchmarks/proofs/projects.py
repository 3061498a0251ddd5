"""One small shop, as a project of pytest, of Vitest and of cargo."""

import json
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

from tests.support.steps import write_files

MODULES = {
    "rates": {"tax_rate": "n * 3 + 11", "base_fee": "n * 5 + 12"},
    "sizes": {"box_weight": "n * 7 + 13"},
    "prices": {"gross_price": "tax_rate(n) * 2 + 14", "postage": "box_weight(n) + base_fee(n) + 15"},
    "cart": {"cart_total": "gross_price(n) + 16", "delivery_cost": "postage(n) * 2 + 17"},
}
"""Each function of `n`, as an expression that all three languages read alike. Only the cart has tests."""
IMPORTS = {"prices": ("rates", "sizes"), "cart": ("prices",)}
EXPECTED = {"cart_total": 64, "delivery_cost": 145}
"""For an `n` of 2."""


class Project:
    def files(self):
        sources = {
            self.path(module): "".join(self.importing(module, other) for other in IMPORTS.get(module, ()))
            + "".join(self.function(name, body) for name, body in functions.items())
            for module, functions in MODULES.items()
        }
        return sources | self.scaffold() | {"README.md": "# Shop\n"}

    def install(self, folder):
        """Makes what git ignores."""


class Pytest(Project):
    name, comment = "pytest", "#"
    commands = (".venv/bin/python -m pytest -q", ".venv/bin/python -m pytest 2>&1 | tail -30")

    def path(self, module):
        return f"src/shop/{module}.py"

    def importing(self, module, other):
        return f"from shop.{other} import {', '.join(MODULES[other])}\n"

    def function(self, name, body):
        return f"\n\ndef {name}(n):\n    return {body}\n"

    def scaffold(self):
        tests = (
            f"\n\ndef test_{name}():\n    assert cart.{name}(2) == {n}\n" for name, n in EXPECTED.items()
        )
        return {
            ".gitignore": "__pycache__/\n.venv/\n.pytest_cache/\n",
            "pyproject.toml": '[project]\nname = "shop"\nversion = "1"\n\n'
            '[tool.pytest.ini_options]\naddopts = "--disable-plugin-autoload"\n',
            "src/shop/__init__.py": "",
            "tests/test_cart.py": "from shop import cart\n" + "".join(tests),
        }

    def install(self, folder):
        """The package is importable only by the `.pth` file that `pip install -e` would write."""
        subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder / ".venv"], check=True)
        paths = f"{folder / 'src'}\n{sysconfig.get_path('purelib')}\n"
        write_files(next(folder.glob(".venv/lib/*/site-packages")), {"__editable__.shop-1.pth": paths})


class Vitest(Project):
    """A workspace in which each module is a package."""

    name, comment = "vitest", "//"
    commands = ("npx vitest run", "npm test 2>&1 | tail -60")

    def __init__(self, node_modules):
        self._node_modules = node_modules

    def path(self, module):
        return f"packages/{module}/index.js"

    def importing(self, module, other):
        return f"import {{ {', '.join(MODULES[other])} }} from '@shop/{other}';\n"

    def function(self, name, body):
        return f"\nexport function {name}(n) {{\n  return {body};\n}}\n"

    def scaffold(self):
        root = {"private": True, "workspaces": ["packages/*"], "scripts": {"test": "vitest run"}}
        tests = (
            f"\ntest('{name.replace('_', ' ')}', () => {{\n  expect(cart.{name}(2)).toBe({n});\n}});\n"
            for name, n in EXPECTED.items()
        )
        head = "import { expect, test } from 'vitest';\nimport * as cart from './index.js';\n"
        return {
            ".gitignore": "node_modules/\n",
            "package.json": json.dumps(root),
            "packages/cart/cart.test.js": head + "".join(tests),
        } | {
            f"packages/{each}/package.json": json.dumps({"name": f"@shop/{each}", "type": "module"})
            for each in MODULES
        }

    def install(self, folder):
        """As npm leaves a workspace: each of its packages is a link from `node_modules`."""
        modules = shutil.copytree(self._node_modules, folder / "node_modules", symlinks=True)
        (modules / "@shop").mkdir()
        for module in MODULES:
            (modules / "@shop" / module).symlink_to(Path("../../packages", module))


class Cargo(Project):
    name, comment = "cargo", "//"
    commands = ("cargo test", "cargo test --offline 2>&1 | tail -60")

    def path(self, module):
        return f"src/{module}.rs"

    def importing(self, module, other):
        return f"use crate::{other}::*;\n"

    def function(self, name, body):
        return f"\npub fn {name}(n: i64) -> i64 {{\n    {body}\n}}\n"

    def scaffold(self):
        tests = (
            f"\n#[test]\nfn {name}_is_right() {{\n    assert_eq!(crate::cart::{name}(2), {n});\n}}\n"
            for name, n in EXPECTED.items()
        )
        return {
            ".gitignore": "target/\n",
            "Cargo.toml": '[package]\nname = "shop"\nversion = "1.0.0"\nedition = "2021"\n\n'
            "[lib]\ndoctest = false\n",
            "src/lib.rs": "".join(f"pub mod {each};\n" for each in MODULES) + "#[cfg(test)]\nmod tests;\n",
            "src/tests.rs": "".join(tests),
        }

    def install(self, folder):
        subprocess.run(["cargo", "generate-lockfile", "--offline", "-q"], cwd=folder, check=True)
