"""The synthesizers with no SDV in them, since importing it takes longer than most fits.

Each class of `synthesizers` is one of these, with SDV's validation, constraints, transformers and saving added.
Here metadata is a dict in SDV's layout, and is taken to be true of the data, as detected metadata is.
"""
