"""Survey weights that meet known totals: raking, and its kin in the beta divergence.

`weighting` has `rake`, which states the `problem`, merges `thin_cells`, solves it, and names any `conflicts` among the
totals. `replicates` are raked in the same way, and give the `result` its standard errors.
"""
