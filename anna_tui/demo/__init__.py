"""A made-up session in a real, tiny project, played through the same service as real traffic."""
