"""What agents changed, what the tests then said, and which change is to blame."""
