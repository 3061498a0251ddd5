"""The flag, settings and variables that move the point at which Claude Code compacts."""

from msgspec.structs import replace

from anna_tui.jsonio import as_object, value_at
from anna_tui.launch.claude_settings import ClaudeSettings, is_on
from anna_tui.launch.compaction import share_in, tokens_in
from anna_tui.launch.spec import option_values
from anna_tui.model.limits import CompactionSettings

_LEAST_CEILING, _SMALL_WINDOW = 100_000, 200_000
_OWN_MODELS = "claude-"
# Cut off from its maker's feature flags, it always keeps to the tuned windows.
_NO_FLAGS = ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "DISABLE_TELEMETRY")


def compaction_of(settings: ClaudeSettings, arguments: list[str]) -> dict[str, CompactionSettings]:
    environment = settings.environment()
    flags = option_values(arguments, "--autocompact")
    forced = environment.get("CLAUDE_CODE_AUTO_COMPACT_WINDOW") or (flags and flags[-1])
    is_off = any(is_on(environment.get(name)) for name in ("DISABLE_AUTO_COMPACT", "DISABLE_COMPACT"))

    def given(chosen: object) -> CompactionSettings:
        ceiling = tokens_in(forced or chosen or settings.get("autoCompactWindow"))
        if is_on(environment.get("CLAUDE_CODE_DISABLE_1M_CONTEXT")):
            ceiling = min(ceiling or _SMALL_WINDOW, _SMALL_WINDOW)
        return CompactionSettings(
            ceiling=ceiling and max(ceiling, _LEAST_CEILING),
            share=share_in(environment.get("CLAUDE_AUTOCOMPACT_PCT_OVERRIDE"), whole=100),
            is_off=is_off or settings.get("autoCompactEnabled") is False,
            is_untuned=not any(map(environment.get, _NO_FLAGS)),
        )

    by_model = as_object(settings.get("modelSettings"))
    return {
        "": replace(given(None), window=tokens_in(environment.get("CLAUDE_CODE_MAX_CONTEXT_TOKENS"))),
        _OWN_MODELS: given(None),
        **{name: given(value_at(by_model, name, "autoCompactWindow")) for name in by_model},
    }
