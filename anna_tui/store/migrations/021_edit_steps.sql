ALTER TABLE edits ADD COLUMN step_id TEXT;  -- NULL if the edit is inferred
CREATE INDEX edits_by_step ON edits (step_id) WHERE step_id NOT NULL;
