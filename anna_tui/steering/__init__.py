"""What the user's directives do to a request, computed without I/O."""
