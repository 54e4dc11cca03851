"""The agent protocol, its registry and its checkpoints. They know no method."""
