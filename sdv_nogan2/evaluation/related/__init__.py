"""The scores of related tables. Sequences are scored as two such tables: the entities and their steps."""
