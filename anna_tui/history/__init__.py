"""Actions, the habits that they show, and the machine's health. No I/O."""
