-- What a call was billed for beyond its counts, as a JSON object. NULL if there is nothing.
ALTER TABLE turns ADD COLUMN extras TEXT;
ALTER TABLE side_calls ADD COLUMN extras TEXT;
