"""The parts of Arrange-v0: its words, objects, relations, plans, scenes and hand."""
