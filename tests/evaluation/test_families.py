import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from sdv_nogan2.engine.units import Units
from sdv_nogan2.evaluation.inputs.rows import EncodedRows
from sdv_nogan2.evaluation.related import families

N_PARENTS = 4
# A child's parent, or -1 for none; a number; and a category.
CHILDREN = st.lists(
    st.tuples(st.integers(-1, N_PARENTS - 1), st.integers(0, 5), st.integers(0, 2)), min_size=1
)
PARENTS = np.arange(N_PARENTS, dtype=float)[:, None] * 10


def view(values, is_category):
    return families.FeatureTable(
        EncodedRows(np.array(values, float), Units.single(len(values))), np.array(is_category)
    )


@settings(max_examples=40, deadline=None, derandomize=True)
@given(CHILDREN)
def test_each_view_equals_a_plain_loop(rows):
    parent_rows = np.array(rows)[:, 0]
    parents, children = view(PARENTS, [False]), view(np.array(rows)[:, 1:], [False, True])

    joined = families.with_parents(children, parents, parent_rows)
    assert joined.rows.values.tolist() == [[x, kind, 10 * parent] for parent, x, kind in rows if parent >= 0]

    summed = families.with_children(parents, children, parent_rows, [np.array([2])]).rows.values
    for parent in range(N_PARENTS):
        own = np.array([row[1:] for row in rows if row[0] == parent]).reshape(-1, 2)
        mean, share = (own[:, 0].mean(), np.mean(own[:, 1] == 2)) if len(own) else (np.nan, np.nan)
        spread = own[:, 0].std(ddof=1) if len(own) > 1 else np.nan
        np.testing.assert_allclose(summed[parent], [10 * parent, len(own), mean, spread, share], atol=1e-9)

    ordered = sorted(rows, key=lambda row: row[:2])
    steps = families.with_step_before(children, parent_rows, children.rows.values[:, 0])
    assert steps.rows.values.tolist() == [
        [*now[1:], *before[1:], now[1] - before[1], now[2] != before[2]]
        for before, now in zip(ordered, ordered[1:], strict=False)
        if before[0] == now[0]
    ]
