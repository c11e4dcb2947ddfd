"""The classes of this package that a saved file holds. Their names and fields are part of its format."""

from sdv_nogan2.columns.codecs import CategoryCodec, QuantityCodec
from sdv_nogan2.columns.dates import DateForm
from sdv_nogan2.columns.endings import Endings
from sdv_nogan2.columns.made_up.documents import Choice, Documents, Items, Leaves, Members
from sdv_nogan2.columns.made_up.faked import Faked
from sdv_nogan2.columns.made_up.numbering import Numbering
from sdv_nogan2.columns.made_up.phrases import Phrases
from sdv_nogan2.columns.made_up.serials import Serials
from sdv_nogan2.columns.made_up.shapes import Codes, Shape
from sdv_nogan2.columns.numbers import NumberForm
from sdv_nogan2.columns.numeral_form import NumeralForm
from sdv_nogan2.columns.people.protection import MadeUp, Protection
from sdv_nogan2.columns.reading import Reading

RECORDS = (
    CategoryCodec,
    Choice,
    Codes,
    DateForm,
    Documents,
    Endings,
    Faked,
    Items,
    Leaves,
    MadeUp,
    Members,
    NumberForm,
    Numbering,
    NumeralForm,
    Phrases,
    Protection,
    QuantityCodec,
    Reading,
    Serials,
    Shape,
)
