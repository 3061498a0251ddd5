"""What providers and agents put on the wire, read and written without I/O."""
