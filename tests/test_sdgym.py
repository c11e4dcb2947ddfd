import sys
from unittest import mock

import pytest

from sdv_nogan2 import InputError
from sdv_nogan2.sdgym import sdgym_synthesizer
from sdv_nogan2.sdv_versions import detect_metadata
from tests.evaluation.comparison.stand_ins import people


@pytest.fixture(autouse=True)
def offline():
    """SDGym opens an S3 client even for local tables."""
    with mock.patch("boto3.client"), mock.patch("boto3.Session"):
        yield


@pytest.mark.parametrize("method", ["NoGAN2", "BetaIPF"])
def test_runs_under_sdgym(method, tmp_path, monkeypatch):
    sdgym = pytest.importorskip("sdgym", exc_type=ImportError)
    dataset = tmp_path / "single_table" / "people"
    dataset.mkdir(parents=True)
    detect_metadata(people(), "people").save_to_json(dataset / "metadata.json")
    people().to_csv(
        dataset / "data.zip", index=False, compression={"method": "zip", "archive_name": "people.csv"}
    )
    monkeypatch.chdir(dataset.parent)

    results = sdgym.benchmark_single_table(
        synthesizers=[],
        custom_synthesizers=[sdgym_synthesizer(method, random_state=0)],
        sdv_datasets=None,
        additional_datasets_folder=str(tmp_path),
        compute_privacy_score=False,
    ).set_index("Synthesizer")
    assert results.loc[f"Custom:{method}", "Diagnostic_Score"] == 1
    assert results.loc[f"Custom:{method}", "Quality_Score"] > 0.8


def test_an_unknown_method_or_a_missing_sdgym_is_explained(monkeypatch):
    with pytest.raises(InputError, match="'GAN'.*NoGAN2"):
        sdgym_synthesizer("GAN")
    monkeypatch.setitem(sys.modules, "sdgym", None)
    with pytest.raises(ImportError, match="pip install sdgym"):
        sdgym_synthesizer()
