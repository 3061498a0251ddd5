-- Its transcript shows that the turn came with a copied history.
ALTER TABLE turns ADD COLUMN is_copied INTEGER NOT NULL DEFAULT 0;
CREATE INDEX turns_by_size ON turns (prompt_tokens, at);
CREATE INDEX copied_turns_by_size ON turns (prompt_tokens) WHERE is_copied;
CREATE INDEX turns_by_id ON turns (message_id);
CREATE INDEX calls_by_id ON blocks (call_id) WHERE kind = 'tool_call' AND length(call_id) >= 16;

-- The turns that another session made and paid for.
CREATE TABLE copies (
    session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
    message_id TEXT NOT NULL,
    origin_id TEXT NOT NULL,
    PRIMARY KEY (session_id, message_id)
) WITHOUT ROWID;
CREATE INDEX copies_by_origin ON copies (origin_id);

CREATE TABLE copy_bookmarks (
    session_id TEXT PRIMARY KEY REFERENCES sessions ON DELETE CASCADE,
    revision INTEGER,
    next_block INTEGER NOT NULL,
    next_turn INTEGER NOT NULL,
    checksum TEXT NOT NULL,  -- of the turns before that one
    blocks TEXT NOT NULL  -- those that came from another session
) WITHOUT ROWID;

-- Earlier releases gave a copied history the time of its fork. Where its transcript is gone, only that shows it.
UPDATE turns SET is_copied = 1 WHERE source = 'transcript' AND EXISTS (
    SELECT 1 FROM sessions WHERE id = session_id AND turns > 1 AND at < started + 2 + number * 0.005
) AND NOT EXISTS (
    SELECT 1 FROM turns AS other
    WHERE (other.prompt_tokens, other.at) = (turns.prompt_tokens, turns.at) AND other.session_id != turns.session_id
);
-- Or the title that Claude Code and OpenCode give a fork. That marks its own turns too, which have no twins.
UPDATE turns SET is_copied = 1 WHERE source = 'transcript' AND session_id IN (
    SELECT id FROM sessions WHERE title LIKE '% (fork%)' OR title LIKE '% (branch%)'
);

-- Each transcript is read again, for what earlier releases passed over.
UPDATE files SET size = -1, modified_ns = 0;
