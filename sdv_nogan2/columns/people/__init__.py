"""Who a table's rows are about, which of its values name them, and what a model may see in their place."""

from sdv_nogan2.columns.people.findings import People, find_people

__all__ = ["People", "find_people"]
