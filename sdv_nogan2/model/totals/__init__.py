"""Fit one table to control totals, which come in the user's words."""
