"""What the record of actions means, and what can be learned from it. No I/O."""
