"""Opening a suitcase."""
