"""Everything a user can do, a module per use."""
