"""The vocabulary that Arrange-v0 and the library of relations share."""
