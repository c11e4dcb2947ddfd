"""A differentially private fit. Only `curator` sees the real rows, and only `budget` adds noise.

`private_fit` runs the stages:

1. What is public: the `request`, its `domain`, whom the guarantee is for (`people`), and the `fields` to measure.
2. `measuring`: a `survey` finds each field's labels or bins (`schemes`), its counts are measured (`margins`), and
   `rounds` measure cross-tabulations, towards which synthetic rows are swapped (`swaps`).
3. `writing` turns those rows into values, `keeping` holds them to the declared rules, and `losses` warns.
"""
