"""Related tables and sequences: parents are drawn with their numbers of children, then the children in order."""
