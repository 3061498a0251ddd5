"""Programs that start another one: `env`, `timeout`, `uv run`, `npx`, `python -m`, `docker exec`."""

from enum import Enum, auto
from functools import lru_cache

from msgspec import Struct

from anna_tui.regexes import Regex
from anna_tui.tools.options import Arguments, arguments_of

SHELLS = ("sh", "bash", "zsh", "dash")
TASK_RUNNERS = {
    *("make", "gmake", "just", "mise", "task", "mage", "rake", "rails", "mix", "composer"),
    *("npm", "pnpm", "yarn", "bun", "deno", "turbo", "nx", "lerna", "react-scripts", "ng"),
    *("poe", "pdm", "hatch", "pixi", "invoke"),
}
"""Programs that run a task of the project's by its name."""

_PYTHON = Regex(r"python[\d.]*|py")
_ALIASES = {"gsed": "sed", "gtimeout": "timeout", "applypatch": "apply_patch", "nodejs": "node"}


class Runs(Enum):
    """How a wrapper runs the words that follow it."""

    HERE = auto()
    """Just as if they had been typed alone."""
    PERHAPS = auto()
    """They may be a program, but also a script, a task or a verb of its own: `yarn jest`, `yarn add`."""
    IN_CONTAINER = auto()
    REMOTELY = auto()


class Wrapper(Struct, frozen=True):
    """How one kind of wrapper is called. Spellings are separated by commas, and options by spaces."""

    spellings: str
    valued: str = ""
    """Its options that take a value."""
    folders: str = ""
    """Its options that name the folder to run in."""
    operands: int = 0
    """How many of its own come before the command."""
    after: str = ""
    """The command follows one of these words, wherever it stands."""
    needs: str = ""
    """It starts a command only with this option."""
    unless: str = ""
    """It starts none with one of these options."""
    runs: Runs = Runs.HERE


_UV = (
    "--with -w --with-requirements --with-editable --python -p --extra --group --only-group --no-group"
    " --project --package --from --env-file --index --index-url --cache-dir --config-file --resolution"
)
_NPM = "--package -p --filter -F --workspace --loglevel --reporter --registry"
_NPM_FOLDERS = "-C --dir --cwd --prefix"
_DOCKER = (
    "-e --env --env-file -v --volume --mount -w --workdir -u --user -p --publish --name --network --platform"
    " --entrypoint -f --file --profile --project-name --project-directory -m --memory --cpus --gpus"
    " --add-host --cap-add --security-opt --tmpfs --shm-size -l --label --pull --context"
)
_WRAPPERS = (
    Wrapper("export, nohup, setsid, unbuffer, caffeinate, cross-env, corepack, spring, rtk proxy, rtk"),
    Wrapper("env", "-u --unset", "-C --chdir"),
    Wrapper("sudo, doas", "-u --user -g --group", "-D --chdir"),
    Wrapper("time", "-f --format -o --output"),
    Wrapper("timeout", "-s --signal -k --kill-after", operands=1),
    Wrapper("nice, ionice", "-n --adjustment -c"),
    Wrapper("stdbuf", "-i -o -e"),
    Wrapper("exec", "-a"),
    Wrapper("command", unless="-v -V"),
    Wrapper("xargs", "-I -n -P -L -d -a -s"),
    Wrapper("find", after="-exec"),
    Wrapper("xvfb-run", "-s --server-args -n --server-num"),
    Wrapper("dotenv run, dotenv", "-e -f -v -c"),
    Wrapper("direnv exec, rustup run", operands=1),
    Wrapper("mise exec, mise x", after="--"),
    Wrapper("nix develop, nix shell", after="-c --command"),
    Wrapper("asdf exec, bundle exec, devbox run"),
    Wrapper("python", "-W -X -c", needs="-m"),
    Wrapper("coverage run", "--source --rcfile --include --omit --data-file --context --concurrency"),
    Wrapper("uv run, uv tool run, uvx", _UV, "--directory"),
    Wrapper("poetry run", "-P --project", "-C --directory"),
    Wrapper("pdm run, pipenv run, pipx run, rye run", "-p --project --spec --python --venv"),
    Wrapper("pixi run, pixi exec, hatch run", "-e --environment --env --manifest-path -s --spec"),
    Wrapper("conda run, mamba run, micromamba run", "-n --name -p --prefix", "--cwd"),
    Wrapper("npx, pnpx, bunx, bun x, npm exec, npm x", _NPM, _NPM_FOLDERS),
    Wrapper("pnpm exec, pnpm dlx, yarn exec, yarn dlx", _NPM, _NPM_FOLDERS),
    Wrapper("c8, nyc", "-r --reporter -x --exclude -n --include"),
    Wrapper("yarn workspace", operands=1, runs=Runs.PERHAPS),
    Wrapper("npm run, pnpm run, pnpm, yarn run, yarn, bun run, bun", _NPM, _NPM_FOLDERS, runs=Runs.PERHAPS),
    Wrapper("node, tsx", "-r --require --import --loader", unless="-e --eval -p --check", runs=Runs.PERHAPS),
    Wrapper("python", "-W -X", unless="-c", runs=Runs.PERHAPS),
    Wrapper(", ".join(SHELLS), "-o", unless="-c -n", runs=Runs.PERHAPS),
    *(
        Wrapper(f"{program} run, {program} exec", _DOCKER, operands=1, runs=Runs.IN_CONTAINER)
        for program in ("docker", "docker compose", "docker-compose", "podman", "podman compose")
    ),
    Wrapper("kubectl", after="--", runs=Runs.REMOTELY),
    Wrapper("ssh", "-i -p -l -o -F -J -L -R", operands=1, runs=Runs.REMOTELY),
)


class Wrapped(Struct, frozen=True):
    wrapper: str
    """Its program and verbs, such as `uv run`."""
    words: list[str]
    folder: str
    """Empty unless an option names one."""


@lru_cache(maxsize=1024)
def program_of(word: str) -> str:
    """A program's usual name: without its folder, its version or a Windows suffix."""
    name = word.replace("\\", "/").rpartition("/")[2].partition("@")[0]
    if name.endswith((".exe", ".cmd", ".bat")):
        name = name.rpartition(".")[0]
    return "python" if _PYTHON.fullmatch(name) else _ALIASES.get(name, name)


def wrapped_in(words: list[str], *ways: Runs) -> Wrapped | None:
    """The command that the first word starts, if that is a wrapper which runs it in one of these ways."""
    for spelling, wrapper in _BY_PROGRAM.get(program_of(words[0]), ()):
        if wrapper.runs in ways and (found := _inside(spelling, wrapper, words[1:])):
            return found
    return None


def _inside(spelling: str, wrapper: Wrapper, rest: list[str]) -> Wrapped | None:
    valued = f"{wrapper.valued} {wrapper.folders}"
    given = arguments_of(rest, valued, leading=True)
    for verb in spelling.split()[1:]:  # options may come before and after each
        if given.operands[:1] != [verb]:
            return None
        later = arguments_of(given.operands[1:], valued, leading=True)
        given = Arguments(given.options + later.options, later.operands)
    if given.has(*wrapper.unless.split()) or (wrapper.needs and not given.has(wrapper.needs)):
        return None
    if wrapper.after:
        start = next((at for at, word in enumerate(rest) if word in wrapper.after.split()), len(rest))
        inner = [word for word in rest[start + 1 :] if word not in (";", "+")]
    else:
        inner = given.operands[wrapper.operands :]
    if inner[:1] == ["--"]:
        del inner[0]
    return Wrapped(spelling, inner, given.value(*wrapper.folders.split())) if inner else None


def _by_program() -> dict[str, list[tuple[str, Wrapper]]]:
    found: dict[str, list[tuple[str, Wrapper]]] = {}
    for wrapper in _WRAPPERS:
        for spelling in wrapper.spellings.split(", "):
            found.setdefault(spelling.split()[0], []).append((spelling, wrapper))
    return found


_BY_PROGRAM = _by_program()
