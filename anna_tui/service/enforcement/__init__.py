"""Rules that hold: what hooks refuse, and what they would have refused."""
