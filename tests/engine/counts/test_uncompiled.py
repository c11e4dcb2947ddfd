"""With NUMBA_DISABLE_JIT=1 the kernels are plain Python, which a debugger can step through."""

import os
import subprocess
import sys

PROGRAM = """
import inspect
from sdv_nogan2 import NoGAN2Synthesizer
from sdv_nogan2.engine.counts.tree_kernels import grow
from tests.synthesizers.support import people, twin

assert inspect.isfunction(grow)
rows = twin(NoGAN2Synthesizer, people(300))
print(rows.age.corr(rows.pay), (rows.bonus.isna() == (rows.group == "c")).mean())
"""


def test_a_table_is_fitted_and_sampled_uncompiled(pytestconfig):
    printed = subprocess.check_output(
        [sys.executable, "-W", "error::RuntimeWarning", "-c", PROGRAM],
        env=os.environ | {"NUMBA_DISABLE_JIT": "1"},
        cwd=pytestconfig.rootpath,
    )
    correlation, agreement = map(float, printed.split())
    assert 0.7 < correlation < 0.9 and agreement == 1
