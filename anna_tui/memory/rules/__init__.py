"""Whether a call or a turn goes against an enforced rule."""
