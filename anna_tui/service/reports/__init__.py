"""Memory as pages and records, for screens, commands and agents."""
