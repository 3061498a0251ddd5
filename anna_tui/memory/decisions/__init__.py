"""How decisions are made from traffic, worded, and carried over a compaction."""
