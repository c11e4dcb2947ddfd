"""The classes of this package that a saved file holds. Their names and fields are part of its format."""

from sdv_nogan2.common.expressions import Constant, Operation, Variable
from sdv_nogan2.rules.bands import Bands
from sdv_nogan2.rules.combinations import Combinations
from sdv_nogan2.rules.exclusions import Exclusion
from sdv_nogan2.rules.formulas import Formula
from sdv_nogan2.rules.lookups import Lookup
from sdv_nogan2.rules.orders import Order
from sdv_nogan2.rules.places import Place
from sdv_nogan2.rules.tables import TableLookup
from sdv_nogan2.rules.times import Timestamp
from sdv_nogan2.rules.uniqueness import Unique

RECORDS = (
    Bands,
    Combinations,
    Constant,
    Exclusion,
    Formula,
    Lookup,
    Operation,
    Order,
    Place,
    TableLookup,
    Timestamp,
    Unique,
    Variable,
)
