import pandas as pd
import pytest

from sdv_nogan2 import InputError, expand_households
from sdv_nogan2.ipf.population.expressions import evaluate
from sdv_nogan2.ipf.population.sample import HouseholdSample

HOUSEHOLDS = pd.DataFrame(
    {"id": [1, 2, 3], "size": [1, 2, 1], "tenure": ["own", "rent", None], "net pay": [5, 7, 9]}
)
PERSONS = pd.DataFrame({"id": [1, 2, 2, 3], "age": pd.array([70, 30, 5, None], dtype="Int64")})
SAMPLE = HouseholdSample(HOUSEHOLDS, PERSONS, "id", None)
LONG = pd.DataFrame({"zone": ["A", "A", "B"], "size": [1, 2, 2], "count": [3, 4, 5]})
WIDE = LONG.pivot(index="zone", columns="size", values="count").fillna(0)
FIELDS = WIDE.set_axis(["ONE", "TWO"], axis=1).assign(NOTE="unused")
DEFINITIONS = pd.DataFrame(
    {
        "target": ["small", "large"],
        "geography": "zone",
        "seed_table": "households",
        "importance": [500, None],
        "control_field": ["ONE", "TWO"],
        "expression": ["households.size == 1", "(households.size > 1) & (households.size <= np.inf)"],
    }
)


@pytest.mark.parametrize(
    ("table", "options"),
    [
        (LONG, {}),
        (LONG[["count", "size", "zone"]].assign(note=""), {"ignore": "note"}),
        (LONG.set_index(["zone", "size"])["count"], {}),
        (WIDE, {}),
        (WIDE.set_axis(["size=1", "size = 2+"], axis=1), {}),
        (WIDE.set_axis(["size < 2", "size >= 2"], axis=1), {}),
        (WIDE.set_axis(["size=1 & tenure=own", "tenure=rent & size=2"], axis=1), {}),
        (WIDE.set_axis(pd.MultiIndex.from_product([["size"], ["1", "2 or more"]]), axis=1).reset_index(), {}),
        (WIDE.set_axis(["size=1", "size=2"], axis=1).assign(name="x"), {"ignore": ["name"]}),
        (FIELDS, {"controls": {"ONE": "size == 1", "TWO": "size > 1"}}),
        (FIELDS, {"controls": DEFINITIONS}),
        ([FIELDS[["ONE"]], FIELDS[["TWO"]][::-1]], {"controls": DEFINITIONS}),
    ],
)
def test_forms_of_zone_totals(table, options):
    made = expand_households(HOUSEHOLDS.fillna("own"), {"zone": table}, **options).households
    assert made.groupby(["zone", "size"]).size().to_dict() == {("A", 1): 3, ("A", 2): 4, ("B", 2): 5}


@pytest.mark.parametrize(
    ("expression", "table", "expected"),
    [
        ("households", "households", [1, 1, 1]),
        ("persons", "persons", [1, 1, 1, 1]),
        ("size == '1'", "households", [1, 0, 1]),
        ("size != 1 or tenure.isna()", "households", [0, 1, 1]),
        ("~households.tenure.isin(['own', 'rent'])", "households", [0, 0, 1]),
        ("tenure not in ('own',)", "households", [0, 1, 1]),
        ("sum(households['net pay'] * (size == 1) / 2)", "households", [2.5, 0, 4.5]),
        ("sum(net pay)", "households", [5, 7, 9]),
        ("households.net pay > 5 and tenure != 'net pay'", "households", [0, 1, 1]),
        ("-1 < age <= 30", "persons", [0, 1, 1, 0]),
        ("persons.age.between(18, 99) & (tenure == 'rent')", "persons", [0, 1, 0, 0]),
    ],
)
def test_expressions(expression, table, expected):
    found, values = evaluate(expression, SAMPLE, None)
    assert (found, values.tolist()) == (table, expected)


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("print(size)", "not allowed"),
        ("households.size.to_csv('out.csv')", "not allowed"),
        ("size.__class__", "not allowed"),
        ("size << 2", "not allowed"),
        ("tenure * 3", "cannot be read"),
        ("size == 1 & id == 1", "brackets"),
        ("size >", "cannot be read"),
        ("tenure > 1", "cannot be read"),
        ("rooms > 1", "no column 'rooms'"),
    ],
)
def test_anything_else_is_refused(expression, message):
    with pytest.raises(InputError, match=message):
        evaluate(expression, SAMPLE, None)
