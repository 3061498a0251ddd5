"""What a tool call did, read once for every consumer. No I/O."""
