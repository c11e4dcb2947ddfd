"""Weights and whole counts for a sample of households, zone by zone, from tables of control totals."""
