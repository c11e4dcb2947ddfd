import itertools
import os

import pandas as pd
import pytest
from click.testing import CliRunner

from sdv_nogan2 import InputError, expand_households, weight_households
from sdv_nogan2.cli import main
from sdv_nogan2.common.parallel import map_on_cluster

distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def client():
    settings = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    # Even with no dashboard, the scheduler serves HTTP: keep that on loopback and a free port too.
    settings["scheduler_kwargs"] = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(**settings) as cluster, distributed.Client(cluster) as client:
        yield client


def test_results_come_in_order_and_items_are_taken_as_needed(client):
    numbers = itertools.count()
    items = ((abs, -number) for number in numbers)  # Dask would take these for tasks
    results = map_on_cluster(lambda shared, item: shared["step"] * item[1], {"step": -2}, items, client)
    assert list(itertools.islice(results, 10)) == list(range(0, 20, 2))
    assert next(numbers) < 20
    results.close()


def test_an_address_is_no_client():
    with pytest.raises(InputError, match="distributed.Client"):
        map_on_cluster(pow, 2, [1], "scheduler")


def test_a_cluster_gives_the_same_rows(town, client):
    for operation, tables in [
        (expand_households, ["households", "persons", "fit"]),
        (weight_households, ["weights"]),
    ]:
        alone = operation(town.households, town.totals, **town.options)
        shared = operation(town.households, town.totals, client=client, **town.options)
        for table in tables:
            pd.testing.assert_frame_equal(getattr(shared, table), getattr(alone, table), check_exact=True)


def test_the_command_takes_a_scheduler(town, client, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    zones = town.totals["zone"].filter(regex="zone|size")
    town.households.to_csv("sample.csv", index=False)
    zones.to_csv("zones.csv", index=False)
    arguments = ["population", "sample.csv", "-t", "zone", "zones.csv", "-o", "out.csv"]
    result = CliRunner().invoke(main, [*arguments, "--scheduler", client.scheduler.address])
    assert result.exit_code == 0, result.output
    pd.testing.assert_frame_equal(
        pd.read_csv("out.csv"), expand_households(town.households, {"zone": zones}).households
    )


def test_a_worker_that_dies_midway_loses_and_repeats_nothing(town, client, tmp_path):
    gravestone = tmp_path / "died"

    class DiesOnce(distributed.WorkerPlugin):
        """Ends the first worker to start a third task, taking the results that it holds with it."""

        started = 0

        def transition(self, key, start, finish, **_):
            self.started += finish == "executing"
            if self.started >= 3 and not gravestone.exists():
                gravestone.touch()
                os._exit(1)

    client.register_plugin(DiesOnce())
    totals = {"zone": town.totals["zone"].drop(columns="tract")}
    shared = expand_households(town.households, totals, client=client, **town.options)
    assert gravestone.exists()
    pd.testing.assert_frame_equal(
        shared.persons, expand_households(town.households, totals, **town.options).persons
    )
