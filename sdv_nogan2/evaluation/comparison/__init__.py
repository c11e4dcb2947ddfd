"""The work behind `compare`: split the data, run each entrant, score it, and report."""
