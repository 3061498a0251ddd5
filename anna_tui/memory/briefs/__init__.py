"""What an agent is told from memory, and when."""
