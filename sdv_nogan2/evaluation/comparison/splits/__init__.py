"""Halving the real data so that nobody is in both halves, with a `Splitter` for each shape of data."""
