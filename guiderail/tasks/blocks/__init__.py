"""The two block worlds."""
