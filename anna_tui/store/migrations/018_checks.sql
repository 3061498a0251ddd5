-- Runs and breakages are of checks of any kind. Memory's next version fills these in.
ALTER TABLE test_runs ADD COLUMN kind TEXT NOT NULL DEFAULT 'test';
ALTER TABLE test_runs ADD COLUMN backdrop TEXT NOT NULL DEFAULT '{}';
ALTER TABLE breakages ADD COLUMN kind TEXT NOT NULL DEFAULT 'test';
ALTER TABLE breakages ADD COLUMN routine INTEGER NOT NULL DEFAULT 0;

DROP INDEX breakages_by_verdict;
CREATE INDEX breakages_by_verdict ON breakages (project, verdict, kind, red_at, agent, fixed_itself, repeats_agent);
