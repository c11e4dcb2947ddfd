"""The work behind `compare`, in the order in which it happens.

- `run` is `compare` itself. `real_data` checks the tables, and `entrants` reads the list of synthesizers.
- `splits` halves the data, in the way that suits a table, related tables or sequences.
- `runner` gives each entrant an `attempt` on each split, and scores it.
- `result` tabulates the scores, `verdict` puts them into words, and `report` draws them.
"""
