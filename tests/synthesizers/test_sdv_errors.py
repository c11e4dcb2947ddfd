"""A program that catches SDV's errors catches ours."""

import pickle

import numpy as np
import pandas as pd
import pytest
from rdt.errors import InvalidConfigError
from sdv import cag
from sdv.errors import InvalidDataError, SynthesizerInputError, VersionError
from sdv.metadata import Metadata
from sdv.metadata.errors import InvalidMetadataError

from sdv_nogan2 import InputError, NoGAN2MultiTableSynthesizer, NoGAN2SequentialSynthesizer, NoGAN2Synthesizer
from sdv_nogan2.synthesizers.sdv_private import ConstraintNotMetError
from sdv_nogan2.synthesizers.storage import begin_loading
from tests.synthesizers.support import describe, fit, given

ID = {"sdtype": "id"}
NUMBER = {"sdtype": "numerical"}
USERS = pd.DataFrame({"user": range(40), "age": np.arange(40) + 20})
ORDERS = pd.DataFrame({"user": [1, 1, 99], "fee": [1.0, 2.0, 3.0]})
SPANS = pd.DataFrame({"low": np.linspace(0, 1, 40), "high": np.linspace(3, 2, 40)})


def related():
    tables = {
        "users": {"columns": {"user": ID, "age": NUMBER}, "primary_key": "user"},
        "orders": {"columns": {"user": ID, "fee": NUMBER}},
    }
    link = {"parent_table_name": "users", "parent_primary_key": "user"}
    link |= {"child_table_name": "orders", "child_foreign_key": "user"}
    return NoGAN2MultiTableSynthesizer(Metadata.load_from_dict({"tables": tables, "relationships": [link]}))


def sequential(**options):
    table = {"columns": {"user": ID, "fee": NUMBER}, "sequence_key": "user"}
    return NoGAN2SequentialSynthesizer(Metadata.load_from_dict({"tables": {"orders": table}}), **options)


def single():
    return NoGAN2Synthesizer(describe(SPANS))


def ordered():
    return fit(NoGAN2Synthesizer, SPANS, constraints=[cag.Inequality("low", "high")])


@pytest.mark.parametrize(
    ("mistake", "sdv_class", "message"),
    [
        (lambda: related().fit({"users": USERS, "orders": ORDERS}), InvalidDataError, "such as 99"),
        (lambda: related().validate({"users": USERS}), InvalidDataError, "has the tables"),
        (lambda: single().fit({"other": SPANS}), InvalidDataError, "Use one name"),
        (lambda: single().fit(SPANS[["low"]]), InvalidDataError, "high"),
        (lambda: sequential(context_columns=["fee"]).fit(ORDERS), InvalidDataError, "changes within"),
        (lambda: sequential(context_columns=["user"]), SynthesizerInputError, "context_columns"),
        (lambda: single().add_constraints("low"), SynthesizerInputError, "Give a list"),
        (lambda: ordered().sample(-1), SynthesizerInputError, "num_rows"),
        (lambda: related().set_table_parameters("shops", {}), InvalidMetadataError, "no table 'shops'"),
        (lambda: single().update_transformers({"size": None}), InvalidConfigError, "no column 'size'"),
        (lambda: given(ordered(), 2, low=0.9, high=0.1), ConstraintNotMetError, "Unable to sample"),
        (lambda: begin_loading(99, NoGAN2Synthesizer), VersionError, "format 99"),
    ],
)
def test_an_error_is_both_sdvs_and_ours(mistake, sdv_class, message):
    with pytest.raises(sdv_class, match=message) as caught:
        mistake()
    assert isinstance(caught.value, InputError)
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)
