"""DataFrames to positions and back: the only layer that knows dtypes and nulls."""
