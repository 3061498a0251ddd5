"""The user's control of their data: export, restore, forget and doctor."""
