"""The one model of rows that belong together: a parent and its children, which are each other's *siblings*.

Related tables, sequences and households draw every column of a child with it (`siblings`). A single table with
several rows for each unit draws only its time so, and the rest with the table's own chain (`panel`).
"""
