"""`TableModel`: a fitted table, with no SDV in it. DataFrames in, DataFrames out."""
