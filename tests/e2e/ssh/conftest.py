"""A real sshd on loopback, with keys and a configuration of its own."""

import os
import pwd
import shlex
import shutil
import socket
import subprocess
from contextlib import ExitStack
from pathlib import Path

import psutil
import pytest

from tests.support.commands import terminal, wait_until

SSHD = shutil.which("sshd", path="/usr/sbin:/usr/local/sbin:/sbin")
SSH = shutil.which("ssh")
CONFIG = """
ListenAddress 127.0.0.1:{port}
HostKey {folder}/host
AuthorizedKeysFile {folder}/user.pub
AuthenticationMethods publickey
PidFile none
StrictModes no
UsePAM no
PermitUserRC no
DisableForwarding yes
PrintMotd no
PrintLastLog no
SetEnv HOME={home}
"""
PASSED_ON = ("HOME", "XDG_CACHE_HOME", "PATH", "PYTHONPATH", "LANG", "SHELL", "TZ", "USER")


class Server:
    def __init__(self, folder, port, process, stack):
        self.folder = folder
        self.port = port
        self.process = process
        self.stack = stack

    def login(self, *command, term="xterm-256color", size=(120, 36)):
        """A terminal in which `ssh` runs the command, with the test's folder and environment."""
        variables = " ".join(shlex.quote(f"{name}={os.environ[name]}") for name in PASSED_ON)
        from_sshd = 'TERM="$TERM" SSH_TTY="$SSH_TTY" SSH_CONNECTION="$SSH_CONNECTION"'
        remote = f"env -i {variables} {from_sshd} {shlex.join(map(str, command))}"
        options = (
            *("BatchMode=yes", "IdentitiesOnly=yes", "IdentityAgent=none", "StrictHostKeyChecking=yes"),
            *(f"UserKnownHostsFile={self.folder}/known", "GlobalKnownHostsFile=none"),
        )
        ssh = (
            SSH,
            "-t",
            "-F",
            "none",
            "-i",
            self.folder / "user",
            "-p",
            self.port,
            *(f"-o{o}" for o in options),
        )
        script = f"cd {shlex.quote(str(Path.cwd()))} && exec {remote}"
        return self.stack.enter_context(terminal("env", f"TERM={term}", *ssh, "127.0.0.1", script, size=size))

    def remote_processes(self):
        return psutil.Process(self.process.pid).children(recursive=True)


@pytest.fixture
def server(home):
    if not SSHD or not SSH:
        pytest.skip("OpenSSH's server is not installed")
    if os.geteuid() == 0:
        _prepare_for_root()
    (folder := home / "sshd").mkdir()
    for name in ("host", "user"):
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / name], check=True)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    (folder / "known").write_text(f"[127.0.0.1]:{port} {(folder / 'host.pub').read_text()}")
    (folder / "config").write_text(CONFIG.format(port=port, folder=folder, home=home))
    (log := folder / "log").touch()
    with ExitStack() as stack:
        process = stack.enter_context(subprocess.Popen([SSHD, "-D", "-f", folder / "config", "-E", log]))
        stack.callback(process.terminate)
        wait_until(lambda: "listening" in log.read_text(), log.read_text)
        yield Server(folder, port, process, stack)


def _prepare_for_root():
    """As root, sshd drops its rights in a folder that the system's own service would have made."""
    mapping = Path("/proc/self/uid_map")
    if mapping.exists() and mapping.read_text().split()[2:] == ["1"]:
        pytest.skip("sshd cannot change users in a namespace that has only one")
    if Path("/run").is_dir() and "sshd" in {each.pw_name for each in pwd.getpwall()}:
        Path("/run/sshd").mkdir(mode=0o755, exist_ok=True)
