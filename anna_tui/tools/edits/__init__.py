"""Which files a tool call changed, and how. `detect` is the way in."""
