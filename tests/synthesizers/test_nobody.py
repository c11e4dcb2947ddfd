"""Whatever a table's structure and headings, no class lets a party out by any door."""

import html
import os
import pickle
import re
import warnings

import numpy as np
import pandas as pd
import pytest
from faker import Faker
from plotly.offline import get_plotlyjs

from sdv_nogan2 import (
    BetaIPFSynthesizer,
    DPNoGAN2Synthesizer,
    InputError,
    NoGAN2MultiTableSynthesizer,
    NoGAN2SequentialSynthesizer,
    NoGAN2Synthesizer,
    compare,
    detect_metadata,
)
from sdv_nogan2.sdv_versions import unwrap, wrap
from tests.columns.people.parties import generate, spoil
from tests.synthesizers.support import fit, sample


def count_shared(people, rows, columns):
    return len(people[columns].astype(str).merge(rows[columns].astype(str).drop_duplicates()))


def is_chance(n_people, n_strangers):
    """Strangers match too, by luck or because a made-up name is a common one."""
    return n_people - n_strangers <= 3 + 3 * np.sqrt(n_people + n_strangers)


def leaks_in_rows(case, rows):
    """The columns in which the table's parties come back more often than strangers do."""
    found = {}
    for kind in case.kinds:
        for columns in filter(all, ([kind.label], [kind.figure], kind.profile)):
            counts = [count_shared(who, rows, columns) for who in (kind.people, kind.strangers)]
            if not is_chance(*counts):
                found[tuple(columns)] = counts
    return found


def leaks_in_bytes(case, data):
    """Labels and figures, as text or as stored numbers."""
    text = b"\n".join(re.findall(rb"[^\x00-\x1f]{6,}", data))
    stored = np.concatenate(
        [np.frombuffer(data, np.int64, (len(data) - 8) // 8, start) for start in range(8)]
    )

    def count(values):
        is_written = np.array([str(value).encode() in text for value in values])
        if values.dtype == object:
            return is_written.sum()
        return np.sum(is_written | pd.Series(values.to_numpy().view(np.int64)).isin(stored))

    found = {}
    for kind in case.kinds:
        for column in filter(None, [kind.label, kind.figure]):
            counts = [count(who[column]) for who in (kind.people, kind.strangers)]
            if not is_chance(*counts):
                found[column] = counts
    return found


def all_that_it_tells(synthesizer):
    calls = ["get_rules", "get_column_summary", "get_table_summary", "get_made_up_columns"]
    told = [getattr(synthesizer, call)() for call in calls if hasattr(synthesizer, call)]
    return "".join(one.to_csv() + str(one.attrs) for one in told).encode() + pickle.dumps(synthesizer)


def test_a_copy_would_be_caught():
    case = generate(0)
    assert leaks_in_rows(case, case.table) and leaks_in_bytes(case, pickle.dumps(case.table))


def assert_keeps_everyone_in(case, synthesizer, rows):
    assert not leaks_in_rows(case, rows), case.story
    assert not leaks_in_bytes(case, all_that_it_tells(synthesizer)), case.story


def assert_answers_tell_nothing(case, synthesizer):
    """Whoever knows a party's name or profile does not learn its figure."""
    for kind in case.kinds:
        for known in filter(all, ([kind.label], kind.profile)):
            try:
                answers = unwrap(synthesizer.fill_missing(wrap(kind.people[known], "table")))
            except InputError:
                continue  # the synthesizer has never heard of them
            assert np.sum(answers[kind.figure] == kind.people[kind.figure]) <= 2, case.story


def seeds(usual, further):
    """The further ones would take the suite past its time."""
    return [*usual, *further] if os.environ.get("THOROUGH") else list(usual)


SINGLE_TABLE = {
    "counts": (NoGAN2Synthesizer, {}),
    "moments": (NoGAN2Synthesizer, {"loss": "moments"}),
    "totals": (BetaIPFSynthesizer, {}),
}
SEEDS = {
    "counts": seeds(range(12), range(12, 24)),
    "moments": seeds([101, 102], [100, 103]),
    "totals": seeds(range(200, 203), range(203, 206)),
}


@pytest.mark.parametrize(("setting", "seed"), [(one, seed) for one in SEEDS for seed in SEEDS[one]])
def test_one_table(setting, seed):
    case = generate(seed)
    cls, options = SINGLE_TABLE[setting]
    synthesizer = fit(cls, case.table, detect_metadata({"table": case.table}), **options)
    assert_keeps_everyone_in(case, synthesizer, sample(synthesizer, len(case.table)))
    assert_answers_tell_nothing(case, synthesizer)


@pytest.mark.parametrize("seed", seeds([*range(714, 724), 6123, 6357, 6391], range(700, 714)))
def test_one_messy_table(seed):
    case = spoil(generate(seed), seed)
    synthesizer = fit(NoGAN2Synthesizer, case.table, detect_metadata({"table": case.table}))
    assert_keeps_everyone_in(case, synthesizer, sample(synthesizer, len(case.table)))


@pytest.mark.parametrize(
    ("heading", "kind", "n_people", "decimals"),
    [
        ("doctor", "last_name", 40, 2),
        ("doctor", "first_name", 8, 0),
        ("doctor", "name", 4, 0),
        ("vendor", "company", 8, 0),
        ("class", "last_name", 120, 2),
        ("station", "first_name", 120, 2),
    ],
)
def test_a_name_with_one_figure(heading, kind, n_people, decimals):
    rng = np.random.default_rng(0)
    fake = Faker()
    fake.seed_instance(0)
    people = pd.DataFrame({heading: [getattr(fake.unique, kind)() for _ in range(n_people)]})
    people["v7"] = rng.lognormal(10.8, 0.2, n_people).round(decimals)
    table = people.iloc[rng.integers(n_people, size=1500)].reset_index(drop=True)
    table["minutes"] = rng.poisson(18, 1500)
    rows = sample(fit(NoGAN2Synthesizer, table, detect_metadata({"table": table})), 1500)
    assert count_shared(people, rows, ["v7"]) == 0


@pytest.mark.parametrize("unit", [None, "patient_id"])
@pytest.mark.parametrize("gaps", [0, 0.12])
def test_rows_without_their_id_do_not_vouch_for_a_profile(gaps, unit):
    rng = np.random.default_rng(0)
    sizes = {"v1": 8, "v2": 14, "v3": 6, "v4": 11}
    everyone = pd.DataFrame({name: rng.choice(list("abcdefghijklmn"[:n]), 300) for name, n in sizes.items()})
    owners = rng.integers(150, size=3000)
    table = everyone.iloc[owners].reset_index(drop=True).mask(rng.random((3000, 4)) < gaps)
    table["patient_id"] = pd.Series(owners).map("P{:05}".format).mask(rng.random(3000) < 0.12)
    table["paid"] = rng.gamma(2, 20, 3000).round(1)
    rows = sample(fit(NoGAN2Synthesizer, table, detect_metadata({"table": table}), unit=unit), 3000)
    assert is_chance(*(count_shared(who, rows, list(sizes)) for who in (everyone[:150], everyone[150:])))


@pytest.mark.parametrize("seed", seeds(range(300, 304), [304, 305]))
def test_sequences(seed):
    case = generate(seed)
    table = case.table.assign(series=case.subjects)
    metadata = detect_metadata({"table": table})
    metadata.update_column("series", table_name="table", sdtype="id")
    metadata.remove_primary_key("table")
    metadata.set_sequence_key("series", table_name="table")
    synthesizer = NoGAN2SequentialSynthesizer(metadata)
    synthesizer.fit(wrap(table, "table"))
    assert_keeps_everyone_in(case, synthesizer, unwrap(synthesizer.sample_sequences(table.series.nunique())))


@pytest.mark.parametrize("seed", seeds(range(401, 405), [400, 405]))
def test_related_tables(seed):
    """The parent is either the subjects, or a list of shelves that has nothing to do with anyone."""
    case = generate(seed)
    rng = np.random.default_rng(seed)
    if seed % 2:
        parents = case.kinds[0].people
        places = case.subjects
    else:
        parents = pd.DataFrame({"width": rng.gamma(9, 10, 150).round(1)})
        places = rng.integers(150, size=len(case.table))
    tables = {
        "parents": parents.assign(parent_id=np.arange(len(parents)) + 1),
        "children": case.table.drop(columns=parents.columns, errors="ignore").assign(parent_id=places + 1),
    }
    synthesizer = NoGAN2MultiTableSynthesizer(detect_metadata(tables))
    synthesizer.fit(tables)
    made = synthesizer.sample_scale(1.0)
    assert_keeps_everyone_in(case, synthesizer, made["children"].merge(made["parents"], on="parent_id"))


@pytest.mark.parametrize("seed", range(500, 506))
def test_differential_privacy(seed):
    """A budget this large would let any label through that a dozen rows share."""
    case = generate(seed)
    metadata = detect_metadata({"table": case.table}, read_values=False)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            synthesizer = fit(DPNoGAN2Synthesizer, case.table, metadata, epsilon=20)
        except InputError as error:
            assert "unit" in str(error) and not leaks_in_bytes(case, str(error).encode())
            table = case.table.assign(who=case.subjects)
            metadata = detect_metadata({"table": table}, read_values=False)
            synthesizer = fit(DPNoGAN2Synthesizer, table, metadata, epsilon=20, unit="who")
    assert not leaks_in_rows(case, sample(synthesizer, len(case.table))), case.story
    assert not leaks_in_bytes(case, pickle.dumps(synthesizer)), case.story


@pytest.mark.parametrize("seed", seeds([600], [601, 602]))
def test_reports(seed, tmp_path):
    case = generate(seed)
    result = compare(case.table, synthesizers=["NoGAN2"], verbose=False)
    result.save_report(tmp_path / "report.html")
    page = html.unescape((tmp_path / "report.html").read_text(encoding="utf-8").replace(get_plotlyjs(), ""))
    assert not leaks_in_bytes(case, (page + str(result.verdict)).encode()), case.story
