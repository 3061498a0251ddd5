"""Which files a tool call changed, and how. `reading` is the way in."""
