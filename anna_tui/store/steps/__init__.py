"""Steps, the calls that make them, and the snapshots between them."""
