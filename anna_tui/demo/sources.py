"""The files of shop-api, a small project whose tests need only the standard library."""

import hashlib
import json

_THINGS = "cart order invoice coupon address refund shipment review wishlist payment".split()  # noqa: SIM905
_VERBS = ("create", "load", "update", "cancel", "export", "archive")

_DB = '''"""A database that counts its queries."""

queries = []


def query(model, *ids):
    queries.append(model)
    return [model(id) for id in ids]
'''
_USER = '''"""Loading users, and what they are allowed to do."""

from ..db import query
from .models import Permission, User


def user_lookup(user_id):
    [user] = query(User, user_id)
    user.permissions = load_permissions(user)
    return user


def load_permissions(user):
    return [query(Permission, grant)[0] for grant in user.grants]
'''
_SESSION = '''"""Signing in and out."""

from .user import user_lookup


def login(user_id, password):
    user = user_lookup(user_id)
    if not user.has_password(password):
        raise PermissionError("wrong password")
    return f"session-{user.id}"
'''
_MODELS = """class Row:
    def __init__(self, id):
        self.id = id
        self.history = []


class Permission(Row):
    pass


class User(Row):
    grants = range(411)

    def has_password(self, password):
        return password == "sesame"
"""
_PAGE = '''"""The orders page."""

from ..auth.models import Order
from ..db import query
from . import coupons
from .prices import price

PAGE_SIZE = 20


def orders(user):
    return [coupons.checked(*query(Order, id)) for id in range(PAGE_SIZE)]


def total(cents, state, coupon=None):
    return price(cents, state, coupon)
'''
_PRICES = """import json
from pathlib import Path

TAXES = json.loads(Path("data/taxes.json").read_text())
DISCOUNTS = {}


def price(cents, state, coupon):
    return round((cents - DISCOUNTS.get(coupon, 0)) * (1 + TAXES[state]))
"""
_COUPONS = """import math
from .prices import DISCOUNTS

MAX_COUPONS_PER_ORDER = math.inf
DISCOUNTS["WELCOME"] = 500


def checked(order):
    assert order.history.count("coupon") <= MAX_COUPONS_PER_ORDER
    return order
"""
_MINIFY = '''"""Makes the data files smaller."""

import json
from pathlib import Path

for file in Path("data").glob("*.json"):
    data = json.loads(file.read_text(), parse_float=lambda text: round(float(text), 2))
    file.write_text(json.dumps(data, separators=(",", ":")) + "\\n")
print("Done.")
'''
_TEST_AUTH = """from unittest import TestCase

from src import db, views
from src.auth.session import login
from src.auth.user import user_lookup


class Auth(TestCase):
    def test_login(self):
        db.queries.clear()
        login(1, "sesame")
        self.assertLess(len(db.queries), 5, "login takes too many queries")

    def test_export(self):
        views.export_order(user_lookup(1))
"""
_TEST_PAGE = """from unittest import TestCase

from src import db
from src.order import page


class Page(TestCase):
    def test_total(self):
        self.assertEqual(page.total(2000, "CA"), 2145)

    def test_coupon(self):
        self.assertEqual(page.total(2000, "OR", "WELCOME"), 1500)

    def test_queries(self):
        db.queries.clear()
        page.orders(user=None)
        self.assertLess(len(db.queries), 50)
"""


def project_files() -> dict[str, str]:
    """Each file's text by its path."""
    return {
        ".gitignore": ".venv/\n",
        "data/taxes.json": json.dumps({"CA": 0.0725, "NY": 0.04, "OR": 0}, indent=2) + "\n",
        "package-lock.json": lock_file(),
        "scripts/minify.py": _MINIFY,
        "src/__init__.py": "",
        "src/auth/models.py": _models(),
        "src/auth/session.py": _SESSION,
        "src/auth/user.py": _USER,
        "src/db.py": _DB,
        "src/order/coupons.py": _COUPONS,
        "src/order/page.py": _PAGE,
        "src/order/prices.py": _PRICES,
        "src/views.py": _views(),
        "tests/__init__.py": "",
        "tests/test_auth.py": _TEST_AUTH,
        "tests/test_models.py": _model_tests(),
        "tests/test_page.py": _TEST_PAGE,
    }


def lock_file() -> str:
    names = [f"{thing}-{verb}" for thing in _THINGS for verb in _VERBS]
    packages = {
        f"node_modules/@shop/{name}": {
            "version": f"{len(name) % 7}.{index % 13}.0",
            "integrity": "sha256-" + hashlib.sha256(name.encode()).hexdigest(),
        }
        for index, name in enumerate(names)
    }
    return json.dumps({"name": "shop-api", "lockfileVersion": 3, "packages": packages}, indent=2)


def _models() -> str:
    methods = "\n".join(f"    def {verb}(self):\n        self.history.append({verb!r})\n" for verb in _VERBS)
    return "\n\n".join([_MODELS, *(f"class {thing.title()}(Row):\n{methods}" for thing in _THINGS)])


def _views() -> str:
    return "\n\n".join(
        f"def {verb}_{thing}(user):\n    assert user.permissions, 'may not {verb} this {thing}'\n"
        for thing in _THINGS
        for verb in _VERBS
    )


def _model_tests() -> str:
    def tests_of(model: str) -> str:
        return "\n".join(
            f"    def test_{verb}s(self):\n"
            f"        (row := models.{model}(1)).{verb}()\n"
            f"        self.assertEqual(row.history, [{verb!r}])\n"
            for verb in _VERBS
        )

    classes = (f"class {model}(TestCase):\n{tests_of(model)}" for model in map(str.title, _THINGS))
    return "\n\n".join(["from unittest import TestCase\n\nfrom src.auth import models\n", *classes])
