"""A small project whose check starts fast, and a way to prove its breakages."""

import sys

from anna_tui.service.proofs.plans import approve, plan_proof
from anna_tui.service.proofs.runs import prove

UNITTEST = f"{sys.executable} -S -m unittest 2>&1 | tail -30"
TEST = """import unittest

import calc


class Calc(unittest.TestCase):
    def test_add(self):
        self.assertEqual(calc.add(2, 3), 5)
"""
FILES = {"calc.py": "def add(a, b):\n    return a + b\n", "test_calc.py": TEST}


async def harmless(work, count=1):
    for _ in range(count):
        await work.run("echo more >> notes.txt")


async def proof_of(work, on_progress=lambda _: None, **choices):
    """The proof of the latest breakage."""
    plan = await plan_proof(work.workspace, (await work.breakages())[-1], **choices)
    await approve(work.workspace, plan)
    return await prove(work.workspace, plan, on_progress)


def calls_of(proof):
    return [call for step in proof.steps for call in step.call_ids]
