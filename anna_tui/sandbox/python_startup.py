"""Leads imports from the live worktree to its copy. It is the `sitecustomize` of a check's own Python.

An editable install names the worktree in a `.pth` file or in an import hook. This file runs after both.
"""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import ModuleType


class CopyFinder:
    def __init__(self, worktree: str, copy: str, lent: Sequence[str]) -> None:
        self._worktree, self._copy, self._lent = Path(worktree), Path(copy), set(map(Path, lent))

    def counterpart(self, path: str) -> Path | None:
        """Where the copy has something of the worktree. None for anything else, and for dependencies."""
        real = Path(path).resolve()
        around = {real, *real.parents}
        is_live = self._worktree in around and around.isdisjoint(self._lent)
        return self._copy / real.relative_to(self._worktree) if is_live else None

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        later = sys.meta_path[sys.meta_path.index(self) + 1 :]
        specs = (each.find_spec(name, path, target) for each in later if hasattr(each, "find_spec"))
        if not (spec := next(filter(None, specs), None)):
            return None
        origin = spec.origin if spec.has_location else None
        places = spec.submodule_search_locations or ([origin] if origin else [])
        if not (moved := [place for place in map(self.counterpart, filter(None, places)) if place]):
            return spec
        if found := PathFinder.find_spec(name, [str(place.parent) for place in moved]):
            return found
        raise ModuleNotFoundError(f"No module named {name!r}", name=name)


if __name__ == "sitecustomize":
    _worktree, _copy, *_lent = os.environ["ANNA_PROOF_FOLDERS"].split("\n")
    _finder = CopyFinder(_worktree, _copy, _lent)
    sys.path[:] = [str(_finder.counterpart(entry) or entry) for entry in sys.path]
    sys.meta_path.insert(0, _finder)
