import pandas as pd
import pytest

from sdv_nogan2 import InputError, expand_households, weight_households

SAMPLE = pd.DataFrame(
    {"area": list("NNNNSSSS"), "tenure": ["own", "rent", "own", "rent", "own", "rent", None, None]}
)
ZONES = pd.DataFrame({"zone": [1, 2], "area": ["N", "S"], "households": [1000, 3000]})
WALK = pd.DataFrame({"zone": [1, 2, 3], "tract": ["a", "a", "b"]})
TRACTS = pd.DataFrame({"tract": ["a"], "tenure=own": ["60%"]})


def test_nulls_keep_the_share_of_each_zones_own_area():
    by_zone = {"zone": ZONES.assign(**{"tenure=own": "60%"})}
    for totals, expected in ((by_zone, [0, 1500]), ({"zone": ZONES, "tract": TRACTS}, [1500])):
        weighted = weight_households(SAMPLE, totals, sample_area="area", crosswalk=WALK)
        assert weighted.zones["converged"].all()
        assert weighted.fit.query("control == 'tenure=(missing)'")["target"].tolist() == expected


def test_a_margin_of_100_in_every_zone_is_of_percentages():
    zones = ZONES.drop(columns="area").assign(**{"tenure=own": [60, 20], "tenure=rent": [40, 80]})
    with pytest.warns(UserWarning, match="read as percentages"):
        homes = expand_households(SAMPLE, {"zone": zones}).households
    assert pd.crosstab(homes["zone"], homes["tenure"]).to_numpy().tolist() == [[450, 300], [450, 1800]]
    with pytest.warns(UserWarning, match="read as counts"):
        expand_households(SAMPLE, {"zone": zones.drop(columns="tenure=rent")})


def test_a_crosswalk_may_be_indexed_by_zone():
    # A larger area's table often names one of its zones, which places nothing.
    totals = {"zone": ZONES.drop(columns="area"), "tract": TRACTS.assign(zone=2)}
    homes = expand_households(SAMPLE, totals, crosswalk=WALK.set_index("zone")).households
    assert homes["tract"].value_counts().to_dict() == {"a": 4000}


@pytest.mark.parametrize(
    ("zones", "tracts", "walk", "message"),
    [
        (ZONES.assign(tract=["a", "b"]), TRACTS, WALK, "zone 2 lies in tract 'a' by the crosswalk.*'b'"),
        (ZONES, TRACTS, WALK.rename(columns={"tract": "TRACT"}), "no column 'tract' in the crosswalk"),
        (ZONES, pd.DataFrame({"tract": ["a", "b"], "tenure=own": 900}), WALK, "No zone lies in tract 'b'"),
    ],
)
def test_geographies_that_disagree(zones, tracts, walk, message):
    with pytest.raises(InputError, match=message):
        expand_households(SAMPLE, {"zone": zones, "tract": tracts}, crosswalk=walk, ignore="area")
