import numpy as np

from sdv_nogan2.engine.retries import MOST_COPIES, MOST_ROWS, Retries

NONE = np.empty(0, np.intp)


def sizes_of_failed_tries(retries):
    sizes = []
    for rows in retries:
        sizes.append(len(rows))
        retries.keep_first(NONE)
    return sizes


def test_copies_double_up_to_a_limit_and_hopeless_rows_stay_pending():
    retries = Retries(np.array([7]), 100)
    assert sizes_of_failed_tries(retries) == [min(2**tried, MOST_COPIES) for tried in range(1, 101)]
    assert retries.pending.tolist() == [7]


def test_many_pending_rows_get_one_copy_each():
    assert sizes_of_failed_tries(Retries(np.arange(MOST_ROWS + 1), 2)) == [MOST_ROWS + 1] * 2


def test_a_try_has_the_rows_that_it_aims_at():
    assert sizes_of_failed_tries(Retries(np.arange(10), 4, aimed_rows=100)) == [100, 100, 100, 160]


def test_nothing_pending_takes_no_try():
    assert list(Retries(NONE, 5)) == []


def test_each_row_keeps_its_best_valid_copy():
    retries = Retries(np.array([3, 5, 8]), 5)
    tries = iter(retries)
    assert next(tries).tolist() == [3, 3, 5, 5, 8, 8]
    assert retries.keep_best(np.array([-2, -1, -np.inf, -np.inf, 4, 4])).tolist() == [1, 4]
    assert next(tries).tolist() == [5] * 4
    assert retries.keep_first(np.array([3, 2])).tolist() == [2]
    assert next(tries, None) is None
    assert retries.n_tried == 2
