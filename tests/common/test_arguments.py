import math

import numpy as np
import pytest

from sdv_nogan2 import InputError
from sdv_nogan2.common.arguments import check_between, check_whole


@pytest.mark.parametrize("value", [0, 10, 2.0, True, "2", None])
def test_a_whole_number_is_one_in_range(value):
    check_whole("n", np.int8(9), 1, most=9)
    check_whole("n", None, 1, optional=True)
    with pytest.raises(InputError, match=f"n is {value!r}. Give a whole number from 1 to 9."):
        check_whole("n", value, 1, most=9)


@pytest.mark.parametrize("value", [-0.1, math.inf, math.nan, True, "2", None])
def test_a_number_is_finite_even_with_no_upper_bound(value):
    check_between("x", np.float32(0), 0, math.inf)
    with pytest.raises(InputError, match="Give 'auto' or a number of 0 or more."):
        check_between("x", value, 0, math.inf, "'auto' or ")
