"""The commands, and the wiring between the other packages, which they import lazily."""
