"""What SDV users expect of any synthesizer."""

import subprocess
import sys
import warnings

import numpy as np
import pandas as pd
import pytest
from rdt.transformers import FloatFormatter, LabelEncoder, OneHotEncoder, UniformEncoder
from sdv.errors import InvalidDataError, NotFittedError, SamplingError
from sdv.evaluation import run_diagnostic
from sdv.single_table.base import BaseSingleTableSynthesizer

from sdv_nogan2 import InputError, NoGAN2Synthesizer, Run, Term, sdv_versions
from sdv_nogan2.columns import codecs
from sdv_nogan2.model import table_checks
from sdv_nogan2.sdv_versions import unwrap, wrap
from tests.sdv_detection import detected_by_sdv
from tests.synthesizers.support import describe, fit, given, people, sample, twin


def with_identities(n_rows=300):
    frame = people(n_rows).assign(
        id=[f"real-{i}" for i in range(n_rows)],
        code=[f"C{i:04}" for i in range(n_rows)],
        email=[f"u{i}@example.org" for i in range(n_rows)],
        note=[f"note {i}" for i in range(n_rows)],
    )
    code = {"sdtype": "id", "regex_format": r"K\d{6}"}
    return frame, describe(frame, "id", id="id", code=code, email="email", note="unknown")


@pytest.mark.parametrize(
    "first", ["import sdv", "from sdv_nogan2 import BetaIPFSynthesizer", "import sdv_nogan2.evaluation"]
)
def test_sdv_lists_the_classes_in_any_import_order(first):
    script = f"""
import warnings
warnings.filterwarnings("error", "Failed to")
{first}
import sdv.single_table, sdv_nogan2
for name in ("NoGAN2Synthesizer", "BetaIPFSynthesizer"):
    assert getattr(sdv.single_table, name) is getattr(sdv_nogan2, name)
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_sdv_finds_nothing_wrong(cls):
    frame = with_identities()[0].drop(columns=["code", "note"])
    frame["day"] = pd.date_range("2020-01-01", periods=len(frame)).strftime("%Y-%m-%d")
    frame["stars"] = frame.age % 5
    metadata = detected_by_sdv(frame)
    rows = twin(cls, frame, metadata=metadata)
    assert issubclass(cls, BaseSingleTableSynthesizer)
    assert run_diagnostic(wrap(frame, "table"), wrap(rows, "table"), metadata, verbose=False).get_score() == 1


def test_ignored_arguments_get_one_warning_and_others_an_error(cls):
    metadata = describe(people(9))
    with pytest.warns(UserWarning, match="ignores epochs, enable_gpu") as caught:
        synthesizer = cls(metadata, epochs=5, enable_gpu=False, random_state=3)
    assert len(caught) == 1 and caught[0].filename == __file__
    assert cls(metadata, **synthesizer.get_parameters()).get_parameters()["random_state"] == 3
    with pytest.raises(TypeError, match="'privcy'. Did you mean 'privacy'"):
        cls(metadata, privcy=1)


@pytest.mark.parametrize(
    "option", [{"privacy": 2}, {"privacy": "high"}, {"random_state": -1}, {"n_jobs": 1.5}]
)
def test_bad_parameters(cls, option):
    with pytest.raises(InputError, match=next(iter(option))):
        cls(describe(people(9)), **option)


def test_unfitted_and_empty(cls):
    synthesizer = cls(describe(people(9)))
    with pytest.raises(SamplingError, match="not been fitted"):
        synthesizer.sample(1)
    with pytest.raises(NotFittedError):
        synthesizer.get_loss_values()
    with pytest.raises(InputError, match="0 rows"):
        synthesizer.fit(people(9)[:0])


def test_a_failed_fit_leaves_the_earlier_one(cls):
    synthesizer = fit(cls, people(200))
    before = sample(synthesizer, 20)
    with pytest.raises(InputError):
        synthesizer.fit(people(200).assign(pay=np.inf))
    synthesizer.reset_sampling()
    pd.testing.assert_frame_equal(sample(synthesizer, 20), before)


@pytest.mark.parametrize(
    ("column", "value", "message"),
    [
        ("id", "real-0", "repeating"),
        ("id", None, "missing"),
        ("pay", "lots", "lots"),
        ("member", "yes", "yes"),
    ],
)
def test_a_bad_cell_far_down_is_found(column, value, message):
    frame, metadata = with_identities()
    frame[column] = frame[column].astype(object)
    frame.loc[250, column] = value
    with pytest.raises(InvalidDataError, match=message):
        fit(NoGAN2Synthesizer, frame, metadata)


@pytest.mark.skipif(not sdv_versions.IS_SDV_2, reason="ranges came with SDV 2")
@pytest.mark.parametrize(
    ("column", "value"), [("age", 99), ("group", "z"), ("pay", 30_000.123), ("age", np.nan)]
)
def test_declared_ranges_are_checked(column, value):
    frame = people(300)
    metadata = detected_by_sdv(frame)
    frame.loc[250, column] = value
    with pytest.raises(InvalidDataError, match=column):
        fit(NoGAN2Synthesizer, frame, metadata)


def test_limits_refuse_at_once(cls, monkeypatch):
    frame = people(100)
    with pytest.raises(InputError, match="sample_to_file"):
        fit(cls, frame).sample(10**12)
    monkeypatch.setattr(codecs, "MAX_CATEGORIES", 2)
    with pytest.raises(InputError, match="'group' has 3 categories; the limit is 2"):
        fit(cls, frame)
    monkeypatch.setattr(table_checks, "MAX_COLUMNS", 3)
    with pytest.raises(InputError, match="5 columns; the limit is 3"):
        fit(cls, frame)


def test_seeds_fix_everything_and_touch_nothing(cls):
    frame, metadata = with_identities()
    state = np.random.get_state()[1].copy()  # noqa: NPY002
    synthesizer = fit(cls, frame, metadata, random_state=1)
    first, second = sample(synthesizer, 100), sample(synthesizer, 100)
    assert not first.pay.equals(second.pay)
    assert pd.concat([first, second]).id.is_unique and pd.concat([first, second]).code.is_unique
    assert first.code.str.fullmatch(r"K\d{6}").all()
    synthesizer.reset_sampling()
    pd.testing.assert_frame_equal(sample(synthesizer, 100), first)
    pd.testing.assert_frame_equal(twin(cls, frame, 100, metadata, random_state=1), first)
    other = twin(cls, frame, 100, metadata, random_state=2)
    assert all((other[name] != first[name]).mean() > 0.9 for name in ("pay", "id", "email", "note"))
    assert (np.random.get_state()[1] == state).all()  # noqa: NPY002


def test_threads_do_not_change_the_rows(cls):
    frame = people(7000)
    one, three = (twin(cls, frame, 140_000, n_jobs=n_jobs) for n_jobs in (1, 3))
    pd.testing.assert_frame_equal(one, three)
    assert np.allclose(one.group.value_counts(), 20 * frame.group.value_counts(), rtol=0.005)


def test_another_process_gives_the_same_rows(cls):
    script = f"""
import pandas as pd, sdv_nogan2
from tests.sdv_detection import detected_by_sdv
from tests.synthesizers.support import people, twin
print(pd.util.hash_pandas_object(twin(sdv_nogan2.{cls.__name__}, people(), n_jobs=1)).sum())
"""
    printed = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    ).stdout
    assert int(printed) == pd.util.hash_pandas_object(twin(cls, people())).sum()


def test_single_rows_follow_the_distribution(cls):
    synthesizer = fit(cls, people())
    rows = pd.concat([sample(synthesizer, 1) for _ in range(250)])
    assert (rows.group == "a").mean() == pytest.approx(0.5, abs=0.1)
    assert (rows.pay - 1000 * rows.age - 20_000 * (rows.group == "b")).std() < 3800
    assert (rows.bonus.isna() == (rows.group == "c")).all()


def test_no_rows_still_has_every_column(cls):
    frame, metadata = with_identities()
    rows = sample(fit(cls, frame, metadata), 0)
    assert len(rows) == 0
    pd.testing.assert_series_equal(rows.dtypes, frame.dtypes)


def test_batches_and_output_on_disk(cls, tmp_path):
    frame, location = people(500), {sdv_versions.OUTPUT_ARGUMENT: str(tmp_path / "out")}
    synthesizer = fit(cls, frame)
    rows = sample(synthesizer, 500, batch_size=70, **location)
    assert (rows.group.value_counts() - frame.group.value_counts()).abs().max() <= 4
    pd.testing.assert_frame_equal(pd.read_csv(sdv_versions.output_file("table", **location)), rows)
    with pytest.raises((InputError, AssertionError), match="already exist"):
        synthesizer.sample(5, **location)


def test_rdt_transformers(cls):
    frame = people().assign(
        shape=lambda table: np.where(table.age > 40, "old", "young"), size=lambda table: table.age // 20
    )
    synthesizer = cls(describe(frame, size="categorical"))
    synthesizer.auto_assign_transformers(wrap(frame, "table"))
    assert synthesizer.get_transformers() == dict.fromkeys(frame)
    chosen = {
        "group": OneHotEncoder(),
        "shape": UniformEncoder(),
        "size": LabelEncoder(),
        "pay": FloatFormatter(learn_rounding_scheme=True),
    }
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        synthesizer.update_transformers(chosen)
    processed = synthesizer.preprocess(wrap(frame, "table"))
    assert "group.value0" in unwrap(processed)
    synthesizer.fit_processed_data(processed)
    rows = sample(synthesizer, 1500)
    assert isinstance(synthesizer.get_transformers()["group"], OneHotEncoder)
    pd.testing.assert_series_equal(rows.dtypes, frame.dtypes)
    assert (rows.bonus.isna() == (rows.group == "c")).mean() > 0.98
    rich = given(synthesizer, 300, group="b")
    assert (rich.group == "b").all() and (rich.pay - 1000 * rich.age).mean() == pytest.approx(
        20_000, abs=1500
    )


def test_loss_falls_and_is_plotted(cls, capsys):
    synthesizer = fit(cls, people().rename(columns={"pay": "<b>pay</b>"}), verbose=True)
    sample(synthesizer, 1500)
    shown = capsys.readouterr().err
    assert "Fitting columns" in shown and "Sampling rows" in shown
    losses = synthesizer.get_loss_values().query("Run == 'age'")
    assert losses.Loss.iloc[-1] < losses.Loss.iloc[0] / 3 and losses.Swaps.iloc[-1] > 0
    figure = synthesizer.get_loss_values_plot(title="Mine")
    assert figure.layout.title.text == "Mine"
    assert "&lt;b&gt;pay&lt;/b&gt;" in [line.name for line in figure.data]


def test_dependencies_name_the_true_parents(cls, rng):
    synthesizer = fit(cls, people().assign(noise=rng.random(1500)))
    table = synthesizer.get_dependencies().set_index(["Column", "Depends on"]).Strength
    assert table["pay", "age"] > 0.85 and table["pay", "group"] > 0.6 and table["bonus", "group"] > 0.7
    assert all(strength < 0.15 for pair, strength in table.items() if "noise" in pair)
    assert np.nanmax(synthesizer.get_dependencies_plot().data[0].z) == table.max()


def test_the_papers_loss():
    frame = people()
    synthesizer = fit(
        NoGAN2Synthesizer,
        frame,
        loss="moments",
        terms=[Term("identity")],
        runs=[Run(proposals_per_row=200, loss="squares")],
    )
    rows = sample(synthesizer, len(frame))
    assert (rows.group.value_counts() - frame.group.value_counts()).abs().max() <= 4
    assert rows.age.corr(rows.pay) == pytest.approx(frame.age.corr(frame.pay), abs=0.01)
    assert synthesizer.get_moments_table().Delta.abs().median() < 0.01
    assert synthesizer.get_loss_values().Loss.iloc[-1] < synthesizer.get_loss_values().Loss.iloc[0] / 10
    assert given(synthesizer, 300, age=60).pay.mean() > given(synthesizer, 300, age=25).pay.mean() + 20_000
