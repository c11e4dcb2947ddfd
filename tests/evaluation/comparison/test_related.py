import html
import json
import pickle
import re

import numpy as np
import pandas as pd
import pytest
from sdv.metadata import Metadata

from sdv_nogan2 import InputError, compare
from sdv_nogan2.comparison import Comparison
from sdv_nogan2.evaluation.comparison.entrants import REAL, SHUFFLED, entrants_from
from sdv_nogan2.evaluation.comparison.verdict.judge import SplitFacts
from sdv_nogan2.evaluation.comparison.verdict.related import RelatedJudge
from sdv_nogan2.model.data_shapes import DataShape
from tests.evaluation.comparison.test_report import without_plotly

TAG = "<img src=x onerror=alert(1)>"


def clinic(n_people=400, seed=0):
    """One person has a rare job, and on every one of many visits a rare ward."""
    rng = np.random.default_rng(seed)
    people = pd.DataFrame({"person_id": [f"P-{n:06}" for n in rng.choice(10**6, n_people, replace=False)]})
    people["age"] = rng.normal(50, 12, n_people).round(2)
    people["job"] = ["astronaut", *rng.choice(["cook", TAG], n_people - 1)]
    rows = np.repeat(np.arange(n_people), [12, *rng.integers(2, 6, n_people - 1)])
    visits = pd.DataFrame({"person_id": people.person_id.to_numpy()[rows]})
    visits["pressure"] = (2 * people.age.to_numpy()[rows] + rng.normal(0, 3, len(rows))).round(2)
    visits[TAG] = np.where(rows == 0, "quarantine", rng.choice(["east", "west"], len(rows)))
    return {"people": people, "visits": visits}


class Ideal:
    """Draws anew from the truth."""

    def __init__(self, metadata):
        self.metadata = metadata

    def fit(self, data):
        self.data = data

    def sample_scale(self, scale):
        return self.draw(clinic(len(self.data["people"]), seed=1))

    sample = sample_scale

    def draw(self, fresh):
        return fresh


class Unlinked(Ideal):
    def draw(self, fresh):
        visits = fresh["visits"]
        return fresh | {
            "visits": visits.assign(person_id=visits.person_id.sample(frac=1, random_state=0).values)
        }


class OneChild(Ideal):
    def draw(self, fresh):
        return fresh | {"visits": fresh["visits"].drop_duplicates("person_id")}


class Copier(Ideal):
    def draw(self, fresh):
        return self.data


class Orphans(Ideal):
    def draw(self, fresh):
        return fresh | {"people": self.data["people"]}


@pytest.fixture(scope="module")
def result():
    return compare(clinic(), synthesizers=[Ideal, Unlinked, OneChild, Copier, Orphans], verbose=False)


def test_each_fault_shows_in_its_own_score(result):
    assert result.loc[["Ideal", REAL], "detection"].max() < 0.62 and result.loc["Ideal", "children"] < 0.12
    assert result.loc["Unlinked", "in_tables"] < 0.62
    assert result.loc[["Unlinked", SHUFFLED], ["with_parents", "with_children"]].min(axis=None) > 0.8
    assert result.loc["OneChild", "children"] == 1
    assert result.loc["Copier", "nearer_train"] > 0.95 and "in visits" in result.loc["Copier", "leaks"]
    assert result.loc["Unlinked", "sdv_quality"] < result.loc["Ideal", "sdv_quality"]
    assert result.loc["Orphans", "status"] == "failed" and "lacks" in result.loc["Orphans", "error"]
    assert result.verdict.choice == "Ideal"
    assert result.parts.loc["in_tables", "Ideal"].index.tolist() == ["people", "visits"]
    assert type(pickle.loads(pickle.dumps(result))) is pd.DataFrame


def test_the_report_shows_nobody_and_keeps_text_as_text(result, tmp_path):
    result.save_report(tmp_path / "report.html", title=TAG)
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert all(text in page for text in ["Children per parent", "people: rows of visits", "cook", "east"])
    for text in (page, result._repr_html_()):
        assert not any(
            secret in text for secret in [TAG, "astronaut", "quarantine", *clinic()["people"].person_id]
        )
    with pytest.raises(InputError, match="--points"):
        result.save_report(tmp_path / "points.html", points=True)


def test_nobody_is_in_both_halves_where_people_have_no_table_of_their_own():
    visits = clinic(60)["visits"].assign(visit_id=lambda frame: frame.index + 1000)
    doses = pd.DataFrame({"visit_id": visits.visit_id.repeat(2), "dose": np.arange(2 * len(visits)) % 7})
    result = compare({"visits": visits, "doses": doses}, None, [Copier], verbose=False)
    evaluator = result._first_split.evaluator
    seen, unseen = (set(half.frames["visits"].person_id) for half in (evaluator.train, evaluator.holdout))
    assert len(seen) == len(unseen) == len(evaluator.train.rows["doses"].units) == 30 and not seen & unseen


def test_tables_of_only_keys_are_judged_by_their_numbers_of_children():
    class KeysOfOneChild(OneChild):
        def draw(self, fresh):
            return {name: frame[["person_id"]] for name, frame in super().draw(fresh).items()}

    keys = {name: frame[["person_id"]] for name, frame in clinic(100).items()}
    assert compare(keys, None, [KeysOfOneChild], verbose=False)["detection"].iloc[0] > 0.95


def test_a_lookup_is_public_and_so_is_no_leak():
    tables = clinic(100)
    tables["rooms"] = pd.DataFrame({"room_id": np.arange(8), "label": list("abcdefgh")})
    tables["visits"]["room_id"] = np.arange(len(tables["visits"])) % 8
    result = compare(tables, None, ["NoGAN2"], verbose=False)
    assert result.loc["NoGAN2", "fault_kinds"] == "" and "leaks: rooms" in str(result.verdict)


def test_rare_labels_of_a_table_in_both_halves_may_be_made_up():
    tables = clinic(100)
    tables["rooms"] = pd.DataFrame({"room_id": np.arange(8), "guest": list("abcdefgh")})
    tables["visits"]["room_id"] = np.arange(len(tables["visits"])) % 8
    result = compare(tables, None, ["NoGAN2"], verbose=False)
    assert "leak" not in result.loc["NoGAN2", "fault_kinds"] and "leaks: rooms" in str(result.verdict)


def test_hma_runs_beside_us_and_its_refusal_is_only_reported():
    tables = {name: frame.iloc[:, :2] for name, frame in clinic(24).items()}
    assert compare(tables, verbose=False)["status"][["NoGAN2", "HMA"]].tolist() == ["ok", "ok"]
    many = tables | {f"visits_{number}": tables["visits"][["person_id"]] for number in range(4)}
    result = compare(many, None, ["HMA"], verbose=False)
    assert result.loc["HMA", "status"] == "failed" and "No synthesizer finished" in str(result.verdict)


def walks(n_walks=120, seed=0):
    steps = np.random.default_rng(seed).normal(size=(n_walks, 8))
    frame = pd.DataFrame({"walk": np.repeat(np.arange(n_walks), 8), "time": np.tile(np.arange(8), n_walks)})
    return frame.assign(height=(steps * np.r_[5, [0.2] * 7]).cumsum(axis=1).ravel())


def walk_metadata():
    columns = {"walk": {"sdtype": "id"}, "time": {"sdtype": "numerical"}, "height": {"sdtype": "numerical"}}
    table = {"columns": columns, "sequence_key": "walk", "sequence_index": "time"}
    return Metadata.load_from_dict({"tables": {"walks": table}})


def test_steps_that_forget_the_one_before_show_along_sequences_and_not_in_tables():
    class Jumbled(Ideal):
        sample_sequential_columns = None

        def sample_sequences(self, n_walks):
            frame = walks(n_walks, seed=1)
            return frame.assign(
                height=frame.groupby("time").height.transform(np.random.default_rng(0).permutation)
            )

        sample = sample_sequences

    result = compare(walks(400), walk_metadata(), [Jumbled], verbose=False)
    assert result.loc["Jumbled", "in_tables"] < 0.6 and result.loc["Jumbled", "along_sequences"] > 0.9
    assert result.loc[REAL, "along_sequences"] < 0.6


def test_sequences_meet_par_unless_a_synthesizer_of_rows_is_named():
    assert [one.source.__name__ for one in entrants_from(None, DataShape.SEQUENCES)] == [
        "NoGAN2SequentialSynthesizer",
        "PARSynthesizer",
    ]
    assert isinstance(compare(walks(30), walk_metadata(), ["BetaIPF"], verbose=False), Comparison)


@pytest.mark.parametrize(
    ("tables", "arguments", "message"),
    [
        (clinic(10), {}, "has 10 root entities"),
        (clinic(30), {"target": "age"}, "--target"),
        (clinic(30), {"keep_tables": ["people", "visits"]}, "Every table is kept"),
        (clinic(30), {"metadata": walk_metadata()}, "Give both the same"),
        (walks(30), {"keep_tables": ["walks"]}, "--keep-table"),
    ],
)
def test_mistakes_are_named(tables, arguments, message):
    with pytest.raises(InputError, match=message):
        compare(tables, verbose=False, **arguments)


def test_a_low_diagnostic_of_related_tables_may_be_for_numbers_of_children(result):
    for diagnostic, is_mentioned in [(1.0, False), (0.99, True)]:
        judge = RelatedJudge(result.assign(sdv_diagnostic=diagnostic), SplitFacts(200, "", []), result.parts)
        assert ("numbers of children" in judge.verdict().findings["Ideal"]) == is_mentioned


def test_sequences_have_loss_curves_whose_names_stay_text(tmp_path):
    class WithLosses(Ideal):
        sample_sequential_columns = None

        def sample_sequences(self, n_walks):
            return walks(n_walks, seed=1)

        sample = sample_sequences

        def get_loss_values(self):
            return pd.DataFrame({"Run": TAG, "Epoch": [0, 1], "Loss": [9, 2]})

    compare(walks(30), walk_metadata(), {TAG: WithLosses}, verbose=False).save_report(
        tmp_path / "report.html"
    )
    page = without_plotly(tmp_path / "report.html")
    last_chart = re.findall(r'application/json">(.*?)</script>', page)[-1]
    (trace,) = json.loads(last_chart)["data"]
    assert trace["y"] == [9, 2] and trace["name"] == html.escape(TAG)
    assert TAG not in page
