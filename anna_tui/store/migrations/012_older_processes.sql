-- An anna of format 8 or earlier does not notice a migration, and would go on recording by its old rules.
-- It reads this column before it records or derives anything, so the new name stops it. Its proxy relays on.
ALTER TABLE leases RENAME COLUMN expires TO lapses;

INSERT INTO notices (at, text)
SELECT strftime('%s', 'now'), 'An older anna was running when the store was upgraded, and records nothing more.'
    || ' Start it again, and run `anna import` for the turns that it missed.'
WHERE EXISTS (SELECT 1 FROM leases WHERE name LIKE '%:%' AND lapses > CAST(strftime('%s', 'now') AS REAL));
