"""Fit one table to control totals, which come in the user's words.

`method` runs the fit. `controlled` restates the totals over the `levels` of their columns, which is how
`engine.calibration` takes them, and `prohibitions` says which cells stay empty.
"""
