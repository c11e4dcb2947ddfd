"""`loss="counts"`: one run for each column, given the columns already placed."""
