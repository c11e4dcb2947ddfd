"""The public `check`: its arguments, its result, and the note for a sample's recipient.

The judging itself is in `checks.handover`, where the commands reach it without importing the scores.
"""
