"""Values that look like a column's own and are nobody's. Each is a function of a counter and a seed."""
