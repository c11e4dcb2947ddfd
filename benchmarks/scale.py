"""Speed and memory through SDV's public calls, on tall, wide and endless tables.

    python benchmarks/scale.py [CASE ...] [--adult adult.csv]

Each case runs in a process of its own. The tables are generated, except for the cases that name one.
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from further_tables import SETS, Source, read
from sdv.metadata import Metadata
from sdv.sampling import Condition
from sdv.single_table import CTGANSynthesizer
from threadpoolctl import threadpool_limits

from sdv_nogan2 import BetaIPFSynthesizer, NoGAN2Synthesizer, detect_metadata
from sdv_nogan2.sdv_versions import unwrap, wrap

RESULTS = Path(__file__).parent / "results" / "scale.csv"
Figures = Iterator[tuple[str, float]]


def generated(n_rows: int, n_columns: int) -> pd.DataFrame:
    """Amounts, counts, words and flags, each depending on two earlier columns."""
    rng, columns = np.random.default_rng(0), {}
    latents = [rng.standard_normal(n_rows, np.float32) for _ in range(2)]
    words = np.array([f"word {i}" for i in range(40)], object)
    for place in range(n_columns):
        z = (
            0.6 * latents[0]
            + 0.5 * np.tanh(latents[0] * latents[1])
            + 0.7 * rng.standard_normal(n_rows, np.float32)
        )
        latents = [z, latents[place % 3 == 0]]
        makers = (
            lambda z: np.exp(z + 5.0, dtype=float).round(2),
            lambda z: (z * 8 + 40).astype(np.int64),
            lambda z: words[np.abs(z * 8).astype(int) % 40],
            lambda z: np.where(z > 1, np.nan, z.astype(float)),
            lambda z: z > 0.5,
        )
        columns[f"c{place}"] = makers[place % 5](z)
    return pd.DataFrame(columns, copy=False)


def cumulative(n_rows: int, n_columns: int) -> pd.DataFrame:
    """Running totals, so that every pair of columns is in order."""
    steps = np.random.default_rng(0).gamma(2, 10, (n_rows, n_columns))
    return pd.DataFrame(steps.cumsum(1).round(2)).add_prefix("c")


def near_copies(n_rows: int, n_columns: int) -> pd.DataFrame:
    """One amount in every column, but for a twentieth of the cells."""
    rng = np.random.default_rng(0)
    shared = rng.gamma(4, 50, (n_rows, 1))
    is_own = rng.random((n_rows, n_columns)) < 0.05
    return pd.DataFrame(np.where(is_own, rng.gamma(4, 50, is_own.shape), shared).round(2)).add_prefix("c")


def new(frame: pd.DataFrame, cls: type = NoGAN2Synthesizer, **options: Any) -> Any:
    kinds = {"f": "numerical", "i": "numerical", "b": "boolean"}
    columns = {name: {"sdtype": kinds.get(frame[name].dtype.kind, "categorical")} for name in frame}
    return cls(Metadata.load_from_dict({"tables": {"table": {"columns": columns}}}), **options)


def fitted(frame: pd.DataFrame, cls: type = NoGAN2Synthesizer, **options: Any) -> Any:
    synthesizer = new(frame, cls, **options)
    synthesizer.fit(wrap(frame, "table"))
    return synthesizer


def seconds(work: Callable[[], object], clock: Callable[[], float] = time.process_time) -> float:
    start = clock()
    work()
    return clock() - start


def wall(work: Callable[[], object]) -> float:
    return seconds(work, time.perf_counter)


def peak_megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def tall(_: str | None) -> Figures:
    before = peak_megabytes()
    frame = generated(5_000_000, 20)
    size = frame.memory_usage().sum() / 2**20
    yield "fit 5,000,000 x 20, wall s", wall(lambda: fitted(frame))
    yield "its peak memory, table included, over the table's", (peak_megabytes() - before) / size


def wide(_: str | None) -> Figures:
    frame = generated(10_000, 300)
    for cls in (NoGAN2Synthesizer, BetaIPFSynthesizer):
        yield f"{cls.__name__}: fit 10,000 x 300, wall s", wall(lambda cls=cls: fitted(frame, cls))
    frame = generated(100, 500)
    yield "fit and sample 100 x 500, wall s", wall(lambda: fitted(frame).sample(100))


def growth(_: str | None) -> Figures:
    tables = [generated(n_rows, 15) for n_rows in (1000, 10_000, 100_000, 1_000_000)]
    fits = [seconds(lambda table=table: fitted(table, n_jobs=1)) for table in tables]
    synthesizer = fitted(tables[1], n_jobs=1)
    samples = [seconds(lambda table=table: synthesizer.sample(len(table))) for table in tables]
    for name, times in (("fit", fits), ("sample", samples)):
        for table, before, after in zip(tables[1:], times, times[1:], strict=False):
            yield f"{name}: {len(table):,} rows over a tenth as many", after / before


def columns(_: str | None) -> Figures:
    def fit_and_sample(frame: pd.DataFrame) -> float:
        return seconds(lambda: fitted(frame, n_jobs=1).sample(len(frame)))

    for make in (generated, cumulative, near_copies):
        narrow = min(fit_and_sample(make(2000, 20)) for _ in range(2))
        yield f"{make.__name__}: fit and sample 200 columns over 20", fit_and_sample(make(2000, 200)) / narrow


def threads(_: str | None) -> Figures:
    frame = generated(100_000, 15)
    pair = [new(frame, n_jobs=n_jobs) for n_jobs in (1, 2)]
    # In turns, so that a busy spell on a shared machine falls on both.
    one, two = np.min([[wall(lambda one=one: one.fit(frame)) for one in pair] for _ in range(5)], axis=0)
    yield "fit 100,000 x 15: two threads against one", one / two
    rows = []
    one, two = (wall(lambda one=one: rows.append(unwrap(one.sample(2_000_000)))) for one in pair)
    yield "sample 2,000,000: two threads against one", one / two
    yield "the rows are identical", float(rows[0].equals(rows[1]))


def stream(_: str | None) -> Figures:
    frame = generated(10_000, 15).assign(key=np.arange(10_000))
    metadata = new(frame).get_metadata()
    metadata.update_column("key", sdtype="id")
    metadata.set_primary_key("key")
    synthesizer = NoGAN2Synthesizer(metadata)
    synthesizer.fit(frame)
    with tempfile.TemporaryDirectory() as folder:
        for n_rows in (2_000_000, 20_000_000):
            path = f"{folder}/{n_rows}.parquet"
            yield (
                f"stream {n_rows:,} x 16, wall s",
                wall(lambda n=n_rows, path=path: synthesizer.sample_to_file(path, n)),
            )
            yield f"peak MB after {n_rows:,}", peak_megabytes()
        yield "bytes a row on disk", os.path.getsize(path) / n_rows
        from dask.distributed import Client

        os.environ |= {"MALLOC_TRIM_THRESHOLD_": str(2**28), "MALLOC_MMAP_THRESHOLD_": str(2**25)}
        with Client(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as client:
            start = time.process_time()
            yield (
                "20,000,000 on two Dask workers, wall s",
                wall(lambda: synthesizer.sample_to_file(f"{folder}/parts", n_rows, client)),
            )
            yield "CPU s of its client and scheduler", time.process_time() - start


def against_ctgan(adult: str) -> Figures:
    """CTGAN samples as fast after a few epochs as after 300. How often it hits a rare class depends on them."""
    frame = pd.read_csv(adult)
    with threadpool_limits(1):
        ours, theirs = fitted(frame, n_jobs=1), fitted(frame, CTGANSynthesizer, epochs=10)
        times = [seconds(lambda one=one: one.sample(1_000_000)) for one in (ours, theirs)]
        yield "adult: rows a CPU second", 1e6 / times[0]
        yield "adult: rows a second over CTGAN's", times[1] / times[0]
        shares = frame.native_country.value_counts(normalize=True)
        condition = [Condition({"native_country": (shares - 0.001).abs().idxmin()}, 10_000)]
        for name, one in (("ours", ours), ("ours again", ours), ("CTGAN", theirs)):
            yield (
                f"adult: 10,000 rows of a 0.1% class, {name}, CPU s",
                seconds(lambda one=one: one.sample_from_conditions(condition)),
            )


def known_rows(adult: str) -> Figures:
    frame = pd.read_csv(adult)
    synthesizer = fitted(frame)
    known = unwrap(synthesizer.sample(120_000))[["age", "fnlwgt", "occupation", "income"]].drop_duplicates()[
        :100_000
    ]
    yield (
        f"adult: {len(known):,} distinct known rows, wall s",
        wall(lambda: synthesizer.sample_remaining_columns(known)),
    )


def gaps(adult: str) -> Figures:
    """The closer the relations of a table, the more values must be tried for each gap."""
    tables = {
        "adult": pd.read_csv(adult),
        "diamonds": read(Source("ggplot2", "diamonds", "")),
        "NMES1988": read(SETS["further"]["NMES1988"]),
    }
    for name, frame in tables.items():
        synthesizer, holes = (
            fitted(frame, n_jobs=1),
            frame.mask(np.random.default_rng(0).random(frame.shape) < 0.1),
        )
        synthesizer.fill_missing(holes[:100])
        whole = seconds(lambda frame=frame: fitted(frame, n_jobs=1).sample(len(frame)))
        filling = seconds(lambda one=synthesizer, holes=holes: one.fill_missing(holes))
        yield f"{name}: fill a tenth of its cells, over fit plus sample", filling / whole


def flights(_: str | None) -> Figures:
    frame = read(SETS["working"]["flights"]).sample(300_000, random_state=0)
    synthesizer = NoGAN2Synthesizer(detect_metadata({"flights": frame}), n_jobs=1)
    yield "fit 300,000 flights, CPU s", seconds(lambda: synthesizer.fit(frame))
    yield "sample as many, CPU s", seconds(lambda: synthesizer.sample(len(frame)))


def command(adult: str) -> Figures:
    def child_seconds(*arguments: str) -> float:
        def run() -> None:
            subprocess.run(arguments, check=True, capture_output=True)

        return seconds(run, lambda: sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]))

    with tempfile.TemporaryDirectory() as folder:
        pd.read_csv(adult)[:1000].to_csv(f"{folder}/in.csv", index=False)
        ours = (
            str(Path(sys.executable).with_name("sdv-nogan2")),
            "synthesize",
            f"{folder}/in.csv",
            "-o",
            f"{folder}/out.csv",
        )
        turns = [[child_seconds(*ours), child_seconds(sys.executable, "-c", "import sdv")] for _ in range(7)]
    whole, importing = np.median(turns, axis=0)
    yield "synthesize 1,000 rows of adult, CPU s", whole
    yield "that over importing SDV", whole / importing


def start_up(_: str | None) -> Figures:
    script = (
        "import sys, time; sys.path.insert(0, sys.argv[1]); import scale; table = scale.generated(1000, 10); "
        "work = lambda: scale.fitted(table).sample(1000); print(scale.seconds(work) - scale.seconds(work))"
    )
    with tempfile.TemporaryDirectory() as cache:
        for name in ("compiling on the first run", "loading kernels on later runs"):
            command = [sys.executable, "-c", script, str(Path(__file__).parent)]
            printed = subprocess.check_output(command, env=os.environ | {"NUMBA_CACHE_DIR": cache})
            yield f"{name}, CPU s", float(printed)


CASES = {
    case.__name__: case
    for case in (
        tall,
        wide,
        growth,
        columns,
        threads,
        stream,
        start_up,
        command,
        flights,
        known_rows,
        gaps,
        against_ctgan,
    )
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=list(CASES), help=", ".join(CASES))
    parser.add_argument("--adult", help="the UCI adult table, with a header")
    options = parser.parse_args()
    if len(options.cases) > 1:
        for case in options.cases:
            subprocess.run(
                [sys.executable, __file__, case, *(["--adult", options.adult] if options.adult else [])],
                check=True,
            )
        return
    (case,) = options.cases
    if case in ("command", "known_rows", "gaps", "against_ctgan") and not options.adult:
        print(f"{case}: skipped, since it needs --adult")
        return
    warnings.simplefilter("ignore")
    fitted(generated(1000, 10), BetaIPFSynthesizer).sample(1000)
    table = pd.DataFrame(
        [(case, *figure) for figure in CASES[case](options.adult)], columns=["case", "figure", "value"]
    )
    print(table.round(2).to_string(index=False, header=False))
    earlier = pd.read_csv(RESULTS).query("case != @case") if RESULTS.exists() else None
    pd.concat([earlier, table.round(2)]).to_csv(RESULTS, index=False)


if __name__ == "__main__":
    main()
