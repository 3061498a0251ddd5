"""SQL that spans every table: export, restore, forget and doctor."""
