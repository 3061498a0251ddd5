"""A request's way through the proxy: identified, rewritten, and then recorded."""
