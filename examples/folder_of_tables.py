"""A folder of patients and their visits, through the command: a synthetic folder, and a report on it."""

from pathlib import Path
from tempfile import mkdtemp

import numpy as np
import pandas as pd

from sdv_nogan2.cli import main

rng = np.random.default_rng(0)
patients = pd.DataFrame({"patient_id": np.arange(200), "age": rng.integers(20, 90, 200)})
visits = patients.loc[patients.index.repeat(rng.poisson(patients.age / 20))]
visits = visits.assign(pressure=(100 + visits.age / 2 + rng.normal(0, 8, len(visits))).round(1))

folder = Path(mkdtemp(prefix="clinic-", dir="."))
(real := folder / "real").mkdir()
patients.to_csv(real / "patients.csv", index=False)
visits[["patient_id", "pressure"]].to_csv(real / "visits.csv", index=False)

# In a shell, each of these follows `sdv-nogan2`. Without `-s NoGAN2`, SDV's HMA is run too.
for command in (
    f"synthesize {real} -o {folder / 'synthetic'} --scale 2",
    f"compare {real} -o {folder / 'report.html'} -s NoGAN2",
):
    main(command.split(), standalone_mode=False)
