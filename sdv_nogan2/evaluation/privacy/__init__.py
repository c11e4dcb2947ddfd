"""Whether a synthetic table gives real rows away. `scorer` gives each score, and `limits` says when one is a leak."""
