"""New households and their persons, for a population that holds no real record."""
