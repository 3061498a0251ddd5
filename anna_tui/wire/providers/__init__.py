"""Each provider's API, as a `WireFormat`."""
