"""Beta-IPF over the cells of a table's controlled columns, with a seed smoothed by the NoGAN2 model."""
