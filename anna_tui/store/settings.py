"""Settings that are kept in the store."""

import json

from anna_tui.model.habits import Preference, SetBy, Setting
from anna_tui.store.database import Database


async def stored(database: Database) -> list[Preference]:
    rows = await database.rows(
        "SELECT name, iif(json_valid(value), value, json_quote(value)), set_at, set_by FROM user_preferences"
    )
    return [
        Preference(name, json.loads(value), at, SetBy(by) if by in ("system", "learning") else SetBy.USER)
        for name, value, at, by in rows
    ]


async def save(database: Database, setting: Setting, preference: Preference) -> None:
    """Stores a preference. One that the user has set, only the user changes."""
    await database.run(
        "INSERT INTO user_preferences VALUES (?1, ?2, ?3, ?4, ?5, ?6) ON CONFLICT DO UPDATE"
        " SET value = ?2, type = ?3, description = ?4, set_at = ?5, set_by = ?6"
        " WHERE ?6 = 'user' OR (set_by != 'user' AND value != ?2)",
        *(setting.name, json.dumps(preference.value), setting.type, setting.description),
        *(preference.set_at, preference.set_by),
    )


async def remove(database: Database, name: str | None) -> list[str]:
    """Removes a preference or, without a name, all of them. Returns the names that were there."""
    sql = "DELETE FROM user_preferences WHERE ?1 IS NULL OR name = ?1 RETURNING name"
    return [row[0] for row in await database.run(sql, name)]
