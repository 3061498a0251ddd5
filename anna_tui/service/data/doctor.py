"""Checks of anna's own files. They need no workspace, since it may be what is broken, and change no data."""

import os
import shlex
import shutil
from functools import partial
from pathlib import Path

from anna_tui.context.models import encoding_of
from anna_tui.display import first_few, plural
from anna_tui.errors import AnnaError, cause_of
from anna_tui.machine import tokenizer
from anna_tui.model.doctor import Diagnosis, DiagnosisStatus
from anna_tui.snapshots import upkeep
from anna_tui.snapshots.folders import root_beside
from anna_tui.store import requirements
from anna_tui.store.data.health import StoreHealth, health_of
from anna_tui.store.schema import MIGRATIONS

_MEGABYTE = 2**20
_LEAST_ROOM = 200 * _MEGABYTE
_MOST_WASTE = 50 * _MEGABYTE


def check_store(store: Path) -> list[Diagnosis]:
    files = [file for end in ("", "-wal", "-shm") if os.path.exists(file := Path(f"{store}{end}"))]  # noqa: PTH110
    folder = next(each for each in store.parents if os.path.exists(each))  # noqa: PTH110 - it does not raise
    permissions = _check_permissions(folder, files)
    size = sum(file.stat().st_size for file in files)  # examining it removes a log that a crash left behind
    if shortfall := requirements.sqlite_shortfall():
        health = None
        integrity = Diagnosis("integrity", DiagnosisStatus.PROBLEM, shortfall, requirements.REMEDY)
    else:
        health = health_of(store) if store in files else None
        integrity = _check_integrity(store, health)
    return [integrity, _check_size(folder, size, health), permissions]


def check_snapshots(store: Path) -> Diagnosis:
    root, finding = root_beside(store), partial(Diagnosis, "snapshots")
    if not shutil.which("git"):
        return finding(DiagnosisStatus.WARNING, "Without git, no steps are recorded.", "Install git.")
    name = shlex.quote(str(root))
    try:
        stores = [each for each in upkeep.stores_in(root) if each.kept() or each.set_aside.exists()]
        faults = {each.path: fault for each in stores if (fault := upkeep.faults_of(each))}
    except (AnnaError, OSError) as error:
        detail = f"They could not be examined: {cause_of(error)}"
        return finding(DiagnosisStatus.WARNING, detail, f"Make sure that you can read and write {name}.")
    if not stores:
        return finding(DiagnosisStatus.OK, "None are kept.")
    if root.stat().st_mode & 0o077:
        detail = f"Other accounts have access to {root}."
        return finding(DiagnosisStatus.PROBLEM, detail, f"Run `chmod 700 {name}`.")
    if faults:
        detail = f"Those of {plural(len(faults), 'project')} are damaged: {next(iter(faults.values()))}"
        remedy = f"Delete {shlex.join(map(str, faults))}. Their steps stay, but cannot be reverted or proved."
        return finding(DiagnosisStatus.WARNING, detail, remedy)
    count = sum(len(each.kept()) for each in stores)
    detail = (
        f"{root} has {plural(count, 'snapshot')} of {plural(len(stores), 'project')},"
        f" in {upkeep.size_of(root) / _MEGABYTE:,.1f} MB."
    )
    if any(each.set_aside.exists() for each in stores):
        detail += " Earlier ones were found damaged, and set aside."
        return finding(DiagnosisStatus.WARNING, detail, "Run `anna doctor --compact` to delete those.")
    return finding(DiagnosisStatus.OK, detail)


def check_tokenizer() -> Diagnosis:
    try:
        tokenizer.counter(encoding := encoding_of(""))("Count these words.")
    except (AnnaError, ImportError, OSError, ValueError) as error:
        return Diagnosis(
            "tokenizer", DiagnosisStatus.PROBLEM, f"It cannot be loaded: {error}", "Reinstall anna."
        )
    return Diagnosis("tokenizer", DiagnosisStatus.OK, f"{encoding} counts offline.")


def _check_integrity(store: Path, health: StoreHealth | None) -> Diagnosis:
    problem = partial(Diagnosis, "integrity", DiagnosisStatus.PROBLEM)
    if not health:
        return Diagnosis("integrity", DiagnosisStatus.OK, f"There is no store yet. It will be {store}.")
    if health.obstacle:
        detail = f"{store} could not be examined, and may well be sound: {health.faults[0]}."
        return problem(detail, health.obstacle)
    if health.faults:
        remedy = (
            f"Stop anna, move {store.name}* aside, and run `anna restore` on an export, or `anna import`."
        )
        return problem(f"{store}: {'; '.join(health.faults)}.", remedy)
    if health.store_format > len(MIGRATIONS):
        detail = f"{store} is of format {health.store_format}, and this anna reads up to {len(MIGRATIONS)}."
        return problem(detail, "Upgrade anna.")
    if damaged := health.damaged_sessions:
        detail = f"{store} has damaged text in {plural(len(damaged), 'session')}: {first_few(damaged)}."
        remedy = (
            "The rest is sound, and `anna export` saves it. `anna forget --session` removes such a session."
        )
        return problem(detail, remedy)
    return Diagnosis("integrity", DiagnosisStatus.OK, f"{store} is sound (format {health.store_format}).")


def _check_size(folder: Path, size: int, health: StoreHealth | None) -> Diagnosis:
    room = shutil.disk_usage(folder).free
    detail = f"The store takes {size / _MEGABYTE:,.1f} MB, and its disk has {room / _MEGABYTE:,.0f} MB free."
    warning = partial(Diagnosis, "size", DiagnosisStatus.WARNING)
    if room < max(_LEAST_ROOM, 2 * size):  # which is what compacting it takes
        return warning(detail, "Free some space, or move the store and set ANNA_HOME.")
    if health and health.free_bytes > max(_MOST_WASTE, size / 4):
        detail += f" {health.free_bytes / _MEGABYTE:,.0f} MB of the store is unused."
        return warning(detail, "Run `anna doctor --compact`.")
    return Diagnosis("size", DiagnosisStatus.OK, detail)


def _check_permissions(folder: Path, files: list[Path]) -> Diagnosis:
    problem = partial(Diagnosis, "permissions", DiagnosisStatus.PROBLEM)
    if not folder.is_dir():
        return problem(f"{folder} is not a folder.", "Move it aside, or set ANNA_HOME to a folder.")
    if os.statvfs(folder).f_flag & os.ST_RDONLY:
        return problem(f"{folder} is on a read-only disk.", "Mount it for writing, or set ANNA_HOME.")
    if closed := [each for each in (folder, *files) if not os.access(each, os.R_OK | os.W_OK)]:
        names = shlex.join(map(str, closed))
        return problem(f"You cannot read and write {names}.", f"Own it and run `chmod u+rwX {names}`.")
    if exposed := shlex.join(str(file) for file in files if file.stat().st_mode & 0o077):
        return problem(f"Other accounts have access to {exposed}.", f"Run `chmod 600 {exposed}`.")
    if files and folder.stat().st_mode & 0o002:
        remedy = f"Run `chmod o-w {shlex.quote(str(folder))}`, or set ANNA_HOME to a folder of your own."
        return Diagnosis(
            "permissions", DiagnosisStatus.WARNING, f"Other accounts can put files in {folder}.", remedy
        )
    return Diagnosis("permissions", DiagnosisStatus.OK, "The store is yours alone.")
