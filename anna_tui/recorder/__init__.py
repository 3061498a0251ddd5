"""The process that records for all of a store's proxies and hooks, so that what is heavy exists once."""
