"""Which sessions the running agents have open, and what their own files say that they are doing."""
