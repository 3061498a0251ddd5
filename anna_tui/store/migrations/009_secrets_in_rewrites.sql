-- Where the agent's own block has the secrets that the placeholders in `text` stand for. Never the secrets.
ALTER TABLE rewrites ADD COLUMN secrets TEXT;
