"""Private copies of working trees, kept by the user's `git` in object stores of anna's own."""
