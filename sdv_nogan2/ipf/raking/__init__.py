"""Survey weights that meet known totals: raking, and its kin in the beta divergence.

`weighting` has `rake`, which states the `problem`, solves it, and names any `conflicts` among the totals.
"""
