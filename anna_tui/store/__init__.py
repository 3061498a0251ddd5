"""All of anna's SQL."""
