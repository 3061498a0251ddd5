"""Measures the machine. A probe that fails is named among the readings, and the others go on."""

import getpass
import math
import os
import shutil
import sys
import time
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path
from typing import Any

from anna_tui.machine import packages
from anna_tui.model.machine import Readings

Probe = Callable[[Path], dict[str, Any]]

_CGROUP = Path("/sys/fs/cgroup")
_CONTAINER_MARKS = {"/.dockerenv": "docker", "/run/.containerenv": "podman"}
_HYPERVISORS = {
    "qemu": "kvm",
    "kvm": "kvm",
    "vmware": "vmware",
    "virtualbox": "virtualbox",
    "xen": "xen",
    "virtual machine": "hyper-v",
    "amazon ec2": "amazon",
    "google compute": "google",
    "parallels": "parallels",
}


def measure(folder: Path, names: Iterable[str]) -> Readings:
    """Runs the named probes. The disk that is measured is the one with `folder`."""
    found: dict[str, Any] = {}
    failed = []
    for name in names:
        try:
            found |= PROBES[name](folder)
        except Exception:  # psutil's errors differ by system, and the failure is what gets recorded
            failed.append(name)
    return Readings(**found, failed_probes=tuple(failed))


@cache
def user_name() -> str | None:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a container's user may have no name
        return None


def _memory(_: Path) -> dict[str, Any]:
    import psutil

    memory = psutil.virtual_memory()
    total, available = memory.total, memory.available
    if (limit := _text(_CGROUP / "memory.max")).isdigit() and int(limit) < total:
        counts = dict(line.split() for line in _text(_CGROUP / "memory.stat").splitlines())
        used = int(_text(_CGROUP / "memory.current")) - int(counts.get("file", 0))  # the cache gives way
        total, available = int(limit), min(available, max(0, int(limit) - used))
    return {"memory_total": total, "memory_available": available}


def _disk(folder: Path) -> dict[str, Any]:
    usage = shutil.disk_usage(folder)
    return {"disk_total": usage.total, "disk_free": usage.free}


def _processor(_: Path) -> dict[str, Any]:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    quota, _space, period = _text(_CGROUP / "cpu.max").partition(" ")
    if cores and quota.isdigit():
        cores = min(cores, math.ceil(int(quota) / int(period)))
    return {"cores": cores, "load": round(os.getloadavg()[0], 2)}


def _boot(_: Path) -> dict[str, Any]:
    import psutil

    booted = psutil.boot_time()
    boot_id = _text(Path("/proc/sys/kernel/random/boot_id")) or f"booted-{booted:.0f}"
    return {"uptime": round(time.time() - booted), "boot_id": boot_id}


def _virtualisation(_: Path) -> dict[str, Any]:
    return {"virtualisation": _container() or _hypervisor()}


def _container() -> str | None:
    marked = next((name for mark, name in _CONTAINER_MARKS.items() if Path(mark).exists()), None)
    is_wsl = "microsoft" in os.uname().release.lower()
    return marked or _text(Path("/run/systemd/container")) or ("wsl" if is_wsl else None)


def _hypervisor() -> str | None:
    """The hypervisor's name, or `none`. None where the system does not tell."""
    maker = " ".join(_text(Path("/sys/class/dmi/id", name)) for name in ("sys_vendor", "product_name"))
    if known := next((name for mark, name in _HYPERVISORS.items() if mark in maker.lower()), None):
        return known
    if processors := _text(Path("/proc/cpuinfo")):
        return "vm" if " hypervisor" in processors else "none"
    return None


def _login(_: Path) -> dict[str, Any]:
    def has(*names: str) -> bool:
        return any(map(os.environ.get, names))

    if has("SSH_CONNECTION", "SSH_TTY", "SSH_CLIENT"):
        return {"login": "ssh"}
    if has("DISPLAY", "WAYLAND_DISPLAY") or (sys.platform == "darwin" and has("TERM_PROGRAM")):
        return {"login": "desktop"}
    return {"login": "console" if has("TERM") else "service"}


def _text(path: Path) -> str:
    """A file's text, which is empty on a system that has no such file."""
    return path.read_text(errors="replace").strip() if path.exists() else ""


PROBES: dict[str, Probe] = {
    "memory": _memory,
    "disk": _disk,
    "processor": _processor,
    "boot": _boot,
    "virtualisation": _virtualisation,
    "login": _login,
    "packages": lambda _: {"packages": packages.count(packages.INSTALLED)},
    "outdated": lambda _: {"outdated": packages.count(packages.OUTDATED)},
}
MODES = {"minimal": ("memory", "disk"), "light": tuple(PROBES)[:6], "full": tuple(PROBES)}
