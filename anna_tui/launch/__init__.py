"""Starts an agent so that its requests pass through anna."""
