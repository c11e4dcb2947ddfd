"""How like the real rows a synthetic table is. `scorer` gives each score, from the module that measures it."""
