"""Recording decisions, asking about them, and carrying them forward."""
