"""The scores in plain words. `judge` has the rules that all data shares, and the others add their scores to it."""
