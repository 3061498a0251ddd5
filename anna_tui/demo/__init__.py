"""A made-up session, played through the same service as real traffic."""
