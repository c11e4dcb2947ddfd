"""The classes of this package that a saved file holds. Their names and fields are part of its format."""

from sdv_nogan2.common.expressions import Constant, Operation, Variable
from sdv_nogan2.rules.circles import Circles
from sdv_nogan2.rules.combinations import Combinations
from sdv_nogan2.rules.dummies import Dummies
from sdv_nogan2.rules.exclusions import Exclusion
from sdv_nogan2.rules.formulas import Formula
from sdv_nogan2.rules.lookups import BandKey, CombinationKey, LabelKey, Lookup
from sdv_nogan2.rules.orders import Order
from sdv_nogan2.rules.places import Place
from sdv_nogan2.rules.states import CellTest, States
from sdv_nogan2.rules.times import Timestamp
from sdv_nogan2.rules.uniqueness import Unique

RECORDS = (
    BandKey,
    Circles,
    CombinationKey,
    Combinations,
    Constant,
    Dummies,
    Exclusion,
    Formula,
    LabelKey,
    Lookup,
    Operation,
    Order,
    Place,
    States,
    CellTest,
    Timestamp,
    Unique,
    Variable,
)
