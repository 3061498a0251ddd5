"""SQL that spans every table: copying out, merging in, erasing and checking."""
