"""Databases: read in one snapshot that cannot change them, and written in one transaction."""
