"""A differentially private fit. Only `curator` sees the real rows, and only `budget` adds noise."""
