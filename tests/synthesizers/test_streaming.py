"""More rows than memory, and more than one machine."""

import os

import numpy as np
import pandas as pd
import pytest

from sdv_nogan2 import InputError, NoGAN2Synthesizer
from sdv_nogan2.model.sampling import to_file as streaming
from tests.synthesizers.support import describe, fit, people, sample

N_ROWS = 200_000


def keyed(cls):
    frame = people(1000).assign(id=range(1000), rare=["x"] + [None] * 999)
    return frame, fit(cls, frame, describe(frame, "id", id="id"))


@pytest.mark.parametrize("name", ["rows.parquet", "rows.csv", "parts"])
def test_a_stream_is_the_sample(cls, tmp_path, name):
    frame, synthesizer = keyed(cls)
    synthesizer.sample_to_file(tmp_path / name, N_ROWS)
    rows = (pd.read_csv if name.endswith("csv") else pd.read_parquet)(tmp_path / name)
    synthesizer.reset_sampling()
    pd.testing.assert_frame_equal(rows.drop(columns="rare"), sample(synthesizer, N_ROWS).drop(columns="rare"))
    assert rows.id.is_unique and rows.rare.count() == 200
    assert np.allclose(rows.group.value_counts(), 200 * frame.group.value_counts(), atol=200 * 3)


def test_an_interrupted_stream_leaves_nothing(tmp_path, monkeypatch):
    _, synthesizer = keyed(NoGAN2Synthesizer)
    write = streaming.write_part

    def interrupt(frame, folder, number, examples):
        if number == 2:
            raise KeyboardInterrupt
        write(frame, folder, number, examples)

    monkeypatch.setattr(streaming, "write_part", interrupt)
    synthesizer.n_jobs = 1
    with pytest.raises(KeyboardInterrupt):
        synthesizer.sample_to_file(tmp_path / "parts", N_ROWS)
    assert not list(tmp_path.iterdir())


def test_keys_that_cannot_fit_their_dtype_are_refused(cls):
    frame = people(100).assign(id=pd.Series(range(100), dtype="int8"))
    synthesizer = fit(cls, frame, describe(frame, "id", id="id"))
    assert sorted(sample(synthesizer, 128).id) == list(range(128))
    with pytest.raises(InputError, match="'id' can hold only 128"):
        synthesizer.sample(1)


def test_fitting_a_dataset_through_a_sample(cls, tmp_path):
    frame = people(20_000).sort_values("age")
    frame.to_parquet(tmp_path / "data", partition_cols=["group"], index=False)
    synthesizer = cls(describe(frame))
    synthesizer.fit_parquet(tmp_path / "data", most_cells=15_000)
    rows = sample(synthesizer, 3000)
    assert rows.age.mean() == pytest.approx(frame.age.mean(), abs=0.7)
    assert (rows.bonus.isna() == (rows.group == "c")).all()


def test_a_cluster_gives_the_same_rows_though_a_worker_dies(tmp_path):
    distributed = pytest.importorskip("dask.distributed")
    mark = tmp_path / "died"

    class DieOnce(distributed.WorkerPlugin):
        def transition(self, key, start, finish, **details):
            if str(key).startswith("_run") and finish == "memory" and not mark.exists():
                mark.touch()
                os._exit(1)

    _, synthesizer = keyed(NoGAN2Synthesizer)
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(**options) as cluster, distributed.Client(cluster) as client:
        client.register_plugin(DieOnce())
        synthesizer.sample_to_file(tmp_path / "parts.parquet", 2 * N_ROWS, client=client)
    synthesizer.reset_sampling()
    assert mark.exists()
    pd.testing.assert_frame_equal(
        pd.read_parquet(tmp_path / "parts.parquet"), sample(synthesizer, 2 * N_ROWS)
    )
