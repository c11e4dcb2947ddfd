from itertools import product

import numpy as np

from sdv_nogan2.common.fingerprints import fingerprints


def test_rows_have_one_fingerprint_only_if_they_agree():
    rows = np.array(list(product([0.0, 1.0, -1.0, 2.0, np.nan], repeat=4)))
    assert len(set(fingerprints(rows))) == len(rows)
    assert fingerprints(np.array([[-0.0, -np.nan]])) == fingerprints(np.array([[0.0, np.nan]]))
