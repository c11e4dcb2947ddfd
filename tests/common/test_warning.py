import pandas as pd
import pytest

from sdv_nogan2 import beta_ipf, rake, weight_households

SAMPLE = pd.DataFrame({"sex": ["F", "M"], "cars": [0, 1]})
ZONES = pd.DataFrame({"zone": ["A"], "households": [100], "sex=F": [50], "sex=M": [51]})
CALLS = {
    "beta_ipf": lambda: beta_ipf([[1, 1], [1, 1]], [(0, [50, 50]), (1, [50, 51])]),
    "rake": lambda: rake(SAMPLE, {"sex": {"F": 500, "M": 500}, "cars": {0: 500, 1: 501}}),
    "weight_households": lambda: weight_households(SAMPLE, {"zone": ZONES}),
}


@pytest.mark.parametrize("name", CALLS)
def test_a_warning_points_at_the_users_line_however_deep_it_arises(name):
    with pytest.warns(UserWarning, match="scaled to the first") as caught:
        CALLS[name]()
    assert caught[0].filename == __file__
