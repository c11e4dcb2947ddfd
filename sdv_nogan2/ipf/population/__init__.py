"""Weights and whole counts for a sample of households, zone by zone, from tables of control totals.

`stages` runs the whole: read the `sample`, its `geography` and its `controls`, reconcile their `targets`, `plan`
independent blocks of zones, fit each (`block_fit`), and `report`. `results` lays the fit out as tables.
"""
