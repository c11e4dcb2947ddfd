"""How the files of format 2 were made, with SDV 2. Between them they hold every kind of record.

python -m tests.synthesizers.saved.make_format_2
"""

import gzip
import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
from rdt.transformers import FloatFormatter, OneHotEncoder
from sdv import cag

from sdv_nogan2 import (
    BetaIPFSynthesizer,
    DPNoGAN2Synthesizer,
    NoGAN2SequentialSynthesizer,
    NoGAN2Synthesizer,
    Run,
    Term,
    detect_metadata,
)
from sdv_nogan2.model.saved.records import field_names
from tests.columns.people.tables import accounts
from tests.model.related.support import fitted, shop
from tests.synthesizers.support import Total, describe, fit, people, ruled

HERE = Path(__file__).parent
FEES = np.random.default_rng(1).choice(np.arange(2000, 9000, 500), (12, 5))


def payments():
    """People with several rows each, sorted by time."""
    rng, frame = np.random.default_rng(0), accounts(200).drop(columns=["c2", "c3"])
    seconds = np.sort(rng.integers(400, size=len(frame)) * 86_400 + rng.integers(30_000, 70_000, len(frame)))
    frame["at"] = pd.Timestamp("2022-01-01", tz="Europe/Oslo") + pd.to_timedelta(seconds, "s")
    frame["receipt"] = [f"{n:x}-{n % 97:02}" for n in rng.integers(16**7, 16**8, len(frame))]
    return frame.assign(row=range(len(frame)), channel=frame.channel.astype("category"))


def sites(n_rows=1200):
    """A place, round amounts, bands, a value that two columns fix, and an effect of two columns together."""
    rng = np.random.default_rng(0)
    angle, radius = rng.uniform(0, 2 * np.pi, n_rows), rng.uniform(0.08, 0.1, n_rows)
    frame = pd.DataFrame({"lat": 46 + radius * np.sin(angle), "lon": 7 + radius * np.cos(angle)}).round(5)
    grade, step, left, right = rng.integers([[12], [5], [2], [2]], size=(4, n_rows))
    unit = rng.choice([1, 100, 1000], n_rows)
    frame["rent"] = (rng.lognormal(12, 0.6, n_rows) // unit * unit).astype(int)
    frame["area"] = rng.gamma(4, 30, n_rows).round(3)
    frame["size"] = pd.cut(frame.area, [0, 80, 150, np.inf], labels=["small", "medium", "large"]).astype(str)
    frame["size"] = frame["size"].mask(frame.index % 20 == 0)
    return frame.assign(
        grade=grade.astype(str),
        step=step.astype(str),
        fee=FEES[grade, step],
        left=left > 0,
        right=right > 0,
        lit=(left != right) ^ (rng.random(n_rows) < 0.1),
    )


def weeks():
    rows = pd.MultiIndex.from_product(
        [list("abcdefghij"), pd.date_range("2020-01-06", periods=60, freq="7D")]
    )
    frame = rows.to_frame(index=False, name=["shop", "week"])
    return frame.assign(takings=np.random.default_rng(0).gamma(9, 100, 600).round(2))


def panel():
    """Firms that report each year from the one they join."""
    rng = np.random.default_rng(0)
    firms = np.repeat(np.arange(100), rng.integers(3, 9, 100))
    frame = pd.DataFrame({"firm_id": firms, "staff": rng.poisson(rng.gamma(3, 20, 100)[firms])})
    return frame.assign(year=rng.integers(2000, 2012, 100)[firms] + frame.groupby("firm_id").cumcount())


def spells():
    """Uneven times, whose first and last are in the rules for other columns."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"patient": np.repeat(np.arange(150), rng.geometric(0.5, 150))})
    frame["stop"] = pd.Series(rng.integers(1, 200, len(frame))).groupby(frame.patient).cumsum()
    return frame.assign(start=frame.groupby("patient").stop.shift(fill_value=0))[["patient", "start", "stop"]]


def stays():
    """Each spell starts when the last one stopped, and the balance adds up."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"patient": np.repeat(np.arange(120), rng.integers(1, 9, 120))})
    days, amounts = pd.Series(rng.integers(1, 200, len(frame))), rng.normal(0, 50, len(frame)).round(2)
    frame["stop"] = days.groupby(frame.patient).cumsum() + rng.integers(300, size=120)[frame.patient]
    frame = frame.assign(start=frame.stop - days, amount=amounts)
    frame["balance"] = (
        frame.groupby("patient").amount.cumsum() + rng.normal(500, 99, 120)[frame.patient]
    ).round(2)
    moves = pd.Series(rng.random(len(frame)) < 0.2).groupby(frame.patient).cumsum()
    frame["ward"] = "W" + ((frame.patient * 7 + moves * 11) % 30).astype(str)
    steps = pd.Series(rng.normal(0, 0.5, len(frame))).groupby(frame.patient).cumsum()
    return frame.assign(weight=(rng.normal(80, 12, 120)[frame.patient] + steps).round(1))


def stores():
    tables = shop(80)
    tables["customers"]["email"] = [f"u{n}@example.org" for n in range(80)]
    tables["orders"]["sent_to"] = tables["orders"].customer_id.map(
        tables["customers"].set_index("customer_id").email
    )
    return tables


def synthesizers():
    metadata = detect_metadata(payments())
    metadata.update_column("receipt", sdtype="id")
    yield "people", fit(NoGAN2Synthesizer, payments(), metadata)
    yield "structure", fit(NoGAN2Synthesizer, sites())
    yield "panel", fit(NoGAN2Synthesizer, panel(), describe(panel(), firm_id="id"), unit="firm_id")
    yield "spells", fit(NoGAN2Synthesizer, spells(), describe(spells(), patient="id"), unit="patient")
    yield "unique", fit(NoGAN2Synthesizer, weeks(), unit=False)

    frame = ruled(600).assign(ref=[f"K{n:04}" for n in range(600)], phone="0")
    metadata = describe(frame, "ref", ref={"sdtype": "id", "regex_format": "K[0-9]{4}"}, phone="phone_number")
    synthesizer = NoGAN2Synthesizer(metadata)
    synthesizer.add_constraints(
        [Total(), cag.Inequality("pay", "cap"), cag.FixedCombinations(["town", "tier"])]
    )
    synthesizer.auto_assign_transformers(frame)
    synthesizer.update_transformers({"member": OneHotEncoder(), "bonus": FloatFormatter()})
    synthesizer.fit(frame)
    yield "constraints", synthesizer

    yield "moments", fit(NoGAN2Synthesizer, people(600), loss="moments")
    options = {"terms": [Term("identity"), Term("log", "rank")], "runs": [Run(guided=True)]}
    yield "terms", fit(NoGAN2Synthesizer, people(600), loss="moments", **options)
    totals = {"group": {"a": 100, "b": 300, "c": 100, "d": 100}, "age": {"20-64": 0.9, "70+": 0.1}}
    yield "beta_ipf", fit(BetaIPFSynthesizer, people(600), marginals=totals)
    yield "private", fit(DPNoGAN2Synthesizer, people(3000), epsilon=10)

    metadata = detect_metadata(stays())
    metadata.update_column("patient", sdtype="id")
    metadata.set_sequence_key("patient")
    metadata.set_sequence_index("start")
    synthesizer = NoGAN2SequentialSynthesizer(metadata)
    synthesizer.fit(stays())
    yield "sequential", synthesizer
    yield "multi_table", fitted(stores(), keep_tables=["products"])
    yield "ties", fitted(shop(80))


if __name__ == "__main__":
    for name, synthesizer in synthesizers():
        (HERE / f"{name}_format_2.pkl.gz").write_bytes(gzip.compress(pickle.dumps(synthesizer), mtime=0))
    (HERE / "fields_format_2.json").write_text(
        "{\n"
        + ",\n".join(
            f" {json.dumps(kind)}: {json.dumps(names)}" for kind, names in sorted(field_names().items())
        )
        + "\n}\n"
    )
