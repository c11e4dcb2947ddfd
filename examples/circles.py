"""Two concentric circles, after Granville (2023): a failure that SDV's quality score cannot see.

Shuffling each column fills the square and erases both circles. Yet every histogram is intact and every
correlation is still zero, which is all that the quality score looks at. Detection catches it, and KS
doubles against the real training half.
"""

import numpy as np
import pandas as pd

from sdv_nogan2 import compare

N_ROWS = 40_000
generator = np.random.default_rng(0)
angle = generator.uniform(0, 2 * np.pi, N_ROWS)
is_outer = generator.random(N_ROWS) < 0.5
radius = np.where(is_outer, 1.0, 0.4) + generator.normal(0, 0.03, N_ROWS)
circles = pd.DataFrame({"x": radius * np.cos(angle), "y": radius * np.sin(angle)})

result = compare(circles, synthesizers=["NoGAN2", "GaussianCopula"])
print(result[["sdv_quality", "ks", "detection"]].round(3).to_string())
# The rows are generated, so the report may show them as points.
result.save_report("circles.html", title="Two concentric circles", points=True)
print("Wrote circles.html")
