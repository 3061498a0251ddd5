"""The context screen."""
