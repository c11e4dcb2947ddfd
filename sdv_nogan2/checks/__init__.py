"""Compare a sample with the real table. The fit uses these on a trial sample, and so does `evaluation`."""
