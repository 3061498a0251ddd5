"""What anna knows about each agent, as data."""
