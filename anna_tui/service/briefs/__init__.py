"""Chooses the briefs and pins that an agent is given."""
