"""Standard agents that know nothing of the hidden structure."""
