"""The parts that neural agents share, each written once."""
