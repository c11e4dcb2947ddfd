"""Reduce any schema to what the model of parents and their children takes, and restore it in each sample.

The model gets tables that have rows, hold plain values, and refer to one another by row number, with no circle.
`reducing.py` makes them, and `restoration.py` turns what the model draws back into the user's tables.
"""
