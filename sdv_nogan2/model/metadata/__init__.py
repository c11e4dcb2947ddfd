"""SDV's metadata as a plain dict: reading it, checking rows against it, and taking real values out of it."""

from typing import Any

Described = dict[str, Any]
"""Metadata, or one table's, in the layout of SDV's JSON."""
