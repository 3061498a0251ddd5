-- What tells where a session's agent compacts: its settings, its latest automatic compaction, and its largest prompt.
ALTER TABLE sessions ADD COLUMN compaction_settings TEXT NOT NULL DEFAULT '{}';
ALTER TABLE sessions ADD COLUMN compacted_model TEXT;
ALTER TABLE sessions ADD COLUMN compacted_at INTEGER;  -- in tokens
ALTER TABLE sessions ADD COLUMN peak_tokens INTEGER NOT NULL DEFAULT 0;
CREATE INDEX compacted_sessions ON sessions (agent, compacted_model, last_active) WHERE compacted_at NOT NULL;

UPDATE sessions SET peak_tokens = coalesce(
    (SELECT max(prompt_tokens) FROM turns WHERE session_id = sessions.id AND model = sessions.model), 0
);

-- No trigger was stored. A compaction was automatic if it came after a tool call, with no prompt in between.
-- A list of ranges, cast to a number, is its first block.
UPDATE sessions SET (compacted_model, compacted_at) = (
    SELECT turn.model, prior.prompt_tokens + prior.output_tokens
    FROM turns AS turn CROSS JOIN turns AS prior
        ON prior.session_id = turn.session_id AND prior.number = turn.number - 1 AND prior.model = turn.model
    WHERE turn.session_id = sessions.id AND turn.compacted AND prior.prompt_tokens AND prior.reply != '' AND (
        SELECT max(kind = 'tool_call') AND NOT max(kind = 'message' AND role = 'user') FROM blocks
        WHERE session_id = turn.session_id
            AND number >= CAST(prior.reply AS INTEGER) AND number < CAST(turn.reply AS INTEGER)
    )
    ORDER BY turn.number DESC LIMIT 1
);
