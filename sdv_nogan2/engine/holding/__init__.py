"""Hold a sample to the real table's statistics, as Granville (2023) does, by exchanging whole rows.

A chain's models are shrunk, and know nothing of the columns that rules compute. So its rows give an analyst weaker
effects than the real ones. Here more rows are drawn than are wanted, and those are kept with which the sample has the
real table's means and products. A whole row keeps every rule.

`statistics_fit` chooses what to hold, `rounds` draws the spare rows, and `exchange` chooses among them.
"""
