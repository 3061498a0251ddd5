"""The compilers, type checkers and linters that anna knows, and how each is called."""

from msgspec import Struct

from anna_tui.model.checks import CheckKind


class Checker(Struct, frozen=True):
    """Commands and shapes are separated by commas, and options by spaces."""

    name: str
    kind: CheckKind
    commands: str = ""
    """Each program with its verbs, if that is not just its name."""
    prints: str = ""
    """The tools in `shapes` whose lines it prints, besides its own."""
    needs: str = ""
    """It checks only with one of these options."""
    unless: str = ""
    """It checks nothing with one of these options or verbs."""
    valued: str = ""
    """Its options that take a value, besides the common ones."""
    has_goals: bool = False
    """Its verb may be any of its operands, none of which is a path."""
    exits_well: bool = False
    """It may exit with 0 whatever it finds."""

    def can_print(self, tool: str) -> bool:
        return tool in (self.name, *self.prints.split(", "))


def _gradle(*goals: str) -> str:
    return ", ".join(f"{program} {goal}" for program in ("gradle", "gradlew") for goal in goals)


_GRADLE = _gradle("*build", "*assemble*", "*compile*", "*classes", "*[jJ]ar")
_GRADLE_LINTS = _gradle("*lint*Check", "*spotless*Check", "*checkstyle*", "*detekt", "*lint")
_BUILD, _TYPES, _LINT = CheckKind.BUILD, CheckKind.TYPES, CheckKind.LINT
_TSC = "tsc, vue-tsc, tsgo"
_BUNDLED = "tsc, esbuild, vite"
_RUFF_CHORES = "-w --show-settings --show-files --fix-only --add-noqa"
_MAVEN = "mvn compile, mvn package, mvn install, mvnw compile, mvnw package, mvnw install"

CHECKERS = (
    # JavaScript
    Checker("tsc", _TYPES, _TSC, needs="--noEmit --noemit", unless="-w --showConfig --listFilesOnly"),
    Checker("tsc", _BUILD, _TSC, unless="-w --init -v --showConfig --listFilesOnly --clean"),
    Checker("svelte-check", _TYPES),
    Checker("astro", _TYPES, "astro check", "tsc"),
    Checker("deno check", _TYPES),
    Checker("eslint", _LINT, "eslint, next lint", unless="-v --init --print-config", valued="-c -f --rule"),
    Checker("biome", _LINT, "biome check, biome lint, biome ci", "annotation"),
    Checker("biome", _LINT, "biome format", unless="--write --fix"),
    Checker("oxlint", _LINT, prints="annotation", unless="--rules", valued="-c -A -D -W"),
    Checker("stylelint", _LINT, prints="eslint"),
    Checker("deno lint", _LINT, prints="cargo"),
    Checker("deno fmt", _LINT, needs="--check"),
    Checker("prettier", _LINT, prints="list", needs="--check -c -l --list-different", unless="-w --write"),
    Checker("vite", _BUILD, "vite build, astro build, nuxt build, nuxi build", _BUNDLED),
    Checker("next", _BUILD, "next build", "tsc, eslint"),
    Checker("esbuild", _BUILD),
    Checker("rollup", _BUILD, prints=_BUNDLED, unless="-w"),
    Checker("tsup", _BUILD, "tsup, tsdown", _BUNDLED),
    Checker("webpack", _BUILD, unless="-w serve"),
    # Python
    Checker("mypy", _TYPES, "mypy, dmypy run, dmypy check", valued="--python-version --config-file -m"),
    Checker("pyright", _TYPES, "pyright, basedpyright", valued="--pythonversion --pythonpath --level"),
    Checker("ty", _TYPES, "ty check", "cargo, ruff"),
    Checker("ruff", _LINT, "ruff check", "annotation", unless=_RUFF_CHORES),
    Checker("ruff format", _LINT, prints="diff", needs="--check --diff"),
    Checker("black", _LINT, prints="ruff format", needs="--check", valued="-l"),
    Checker("isort", _LINT, needs="--check --check-only -c"),
    Checker("flake8", _LINT, prints="ruff"),
    Checker("pylint", _LINT, prints="ruff"),
    # Rust
    Checker("cargo", _BUILD, "cargo build, cargo check, cargo b, cargo c, cargo doc"),
    Checker("cargo", _BUILD, "cargo test", needs="--no-run", has_goals=True),
    Checker("rustc", _BUILD, prints="cargo", unless="-vV -Vv --print --explain", valued="--edition -C -L"),
    Checker("clippy", _LINT, "cargo clippy", "cargo", unless="--explain", valued="-A -D -W"),
    Checker("rustfmt", _LINT, "cargo fmt, rustfmt", "list", needs="--check", valued="--edition"),
    # Go
    Checker("go", _BUILD, "go build", valued="-C -ldflags -gcflags"),
    Checker("go vet", _LINT, prints="go", valued="-C"),
    Checker("golangci-lint", _LINT, "golangci-lint run", "go, go vet", valued="-c -E -D --timeout"),
    Checker("golangci-lint", _LINT, "golangci-lint fmt", "gofmt", needs="--diff -d", valued="-c -E"),
    Checker("staticcheck", _LINT, prints="golangci-lint"),
    Checker("gofmt", _LINT, "gofmt, gofumpt, goimports", "list", needs="-l -d", unless="-w", exits_well=True),
    # Others
    Checker("cc", _BUILD, "cc, gcc, g++, c++, clang, clang++", unless="-E -v -dumpversion", valued="-I -x"),
    Checker("cmake", _BUILD, prints="cc, ninja, task", needs="--build", has_goals=True),
    Checker("ninja", _BUILD, prints="cc", unless="-t -n clean test install", has_goals=True),
    Checker("swift", _BUILD, "swift build, xcodebuild build", "cc", has_goals=True),
    Checker("zig", _BUILD, "zig build", "cc", unless="test run"),
    Checker("javac", _BUILD, unless="-version", valued="-d -cp -classpath"),
    Checker("maven", _BUILD, _MAVEN, "javac", has_goals=True),
    Checker("gradle", _BUILD, _GRADLE, "javac", valued="-x", has_goals=True),
    Checker("gradle", _LINT, _GRADLE_LINTS, "places", valued="-x", has_goals=True),
    Checker("dotnet", _BUILD, "dotnet build, dotnet publish", valued="-c -f -r -v"),
    Checker("dotnet format", _LINT, prints="dotnet", needs="--verify-no-changes"),
    Checker("shellcheck", _LINT, prints="places", valued="-e -f -s -S"),
    Checker("shfmt", _LINT, prints="gofmt", needs="-d", unless="-w", valued="-i"),
    Checker("mix format", _LINT, needs="--check-formatted"),
    Checker("rubocop", _LINT, prints="places"),
    Checker("phpstan", _TYPES, "phpstan analyse, phpstan analyze"),
    Checker("markdownlint", _LINT, "markdownlint, markdownlint-cli2", "places"),
    *(Checker(name, _LINT, prints="places") for name in ("actionlint", "hadolint", "swiftlint")),
)


def checker_named(name: str) -> Checker | None:
    return next((checker for checker in CHECKERS if checker.name == name), None)
