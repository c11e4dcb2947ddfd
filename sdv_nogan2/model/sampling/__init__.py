"""From a fitted table to finished rows: in blocks, on conditions, into gaps, or to a file."""
