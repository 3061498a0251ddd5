"""What anna needs from the machine that it runs on."""
