"""TPC-H in and out, beside a plain dump and restore: python benchmarks/databases.py [--server URL] [SCALE ...]

It needs Linux, tpchgen-cli and the sqlite3 program. To measure PostgreSQL instead, give the URL of an idle server on
this machine, such as postgresql://localhost/, as a superuser. Databases named tpch_* are made there, and dropped.
"""

import argparse
import os
import subprocess
import time
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import pandas as pd

RESULTS = Path(__file__).parent / "results" / "databases.csv"
SCHEMA = Path(__file__).with_name("tpch.sql")
TABLES = ["region", "nation", "part", "supplier", "partsupp", "customer", "orders", "lineitem"]
COUNT = "SELECT " + " + ".join(f"(SELECT count(*) FROM {table})" for table in TABLES)


class Cost(NamedTuple):
    """CPU time includes the server's. Memory is the client's."""

    seconds: float
    cpu_seconds: float
    megabytes: float


def server_cpu_seconds(pid: str | None) -> float:
    """Of the connections that have ended."""
    if pid is None:
        return 0
    time.sleep(1)  # for the last of them to end
    user_ticks, system_ticks = Path(f"/proc/{pid}/stat").read_text().split()[15:17]
    return (int(user_ticks) + int(system_ticks)) / os.sysconf("SC_CLK_TCK")


def measure(*commands: list, server_pid: str | None = None) -> Cost:
    before = server_cpu_seconds(server_pid)
    start = time.perf_counter()
    usages = []
    for command in commands:
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            raise SystemExit(f"{command[0]} failed.")
        usages.append(usage)
    seconds = time.perf_counter() - start
    cpu_seconds = sum(usage.ru_utime + usage.ru_stime for usage in usages)
    cpu_seconds += server_cpu_seconds(server_pid) - before
    return Cost(seconds, cpu_seconds, max(usage.ru_maxrss for usage in usages) / 1024)


def output_of(*command: object) -> str:
    return subprocess.run(list(map(str, command)), check=True, stdout=subprocess.PIPE, text=True).stdout


def figures(plain: Cost, ours: Cost, n_rows: str, n_made: str) -> dict[str, float]:
    return {
        "rows": int(n_rows),
        "synthetic_rows": int(n_made),
        "dump_restore_s": plain.seconds,
        "dump_restore_cpu_s": plain.cpu_seconds,
        "synthesize_s": ours.seconds,
        "synthesize_cpu_s": ours.cpu_seconds,
        "peak_mb": ours.megabytes,
    }


def in_sqlite(folder: Path) -> dict[str, float]:
    real, restored, synthetic = (folder / f"{name}.sqlite" for name in ("real", "restored", "synthetic"))
    imports = [f".import --csv --skip 1 {folder / table}.csv {table}" for table in TABLES]
    output_of("sqlite3", real, f".read {SCHEMA}", *imports)
    dump = folder / "dump.sql"
    plain = measure(["sqlite3", real, f".output {dump}", ".dump"], ["sqlite3", restored, f".read {dump}"])
    ours = measure(["sdv-nogan2", "synthesize", real, "-o", synthetic])
    return figures(plain, ours, output_of("sqlite3", real, COUNT), output_of("sqlite3", synthetic, COUNT))


def in_postgresql(folder: Path, server: str) -> dict[str, float]:
    psql = ["psql", "-qAt", "-v", "ON_ERROR_STOP=1"]
    names = ["tpch_real", "tpch_restored", "tpch_synthetic"]
    real, restored, synthetic = (server + name for name in names)
    data = output_of(*psql, server + "postgres", "-c", "SHOW data_directory").strip()
    pid = Path(data, "postmaster.pid").read_text().split()[0]
    with ExitStack() as stack:
        for name in names:
            output_of(*psql, server + "postgres", "-c", f"CREATE DATABASE {name}")
            stack.callback(output_of, *psql, server + "postgres", "-c", f"DROP DATABASE {name}")
        copies = [rf"--command=\copy {table} FROM '{folder / table}.csv' CSV HEADER" for table in TABLES]
        # The real rows are known to be sound, and to check each one's keys would take most of the run.
        output_of(*psql, real, "-f", SCHEMA, "-c", "SET session_replication_role = replica", *copies)
        dump = folder / "dump.sql"
        plain = measure(["pg_dump", real, "-f", dump], [*psql, restored, "-1", "-f", dump], server_pid=pid)
        ours = measure(["sdv-nogan2", "synthesize", real, "-o", synthetic], server_pid=pid)
        return figures(
            plain, ours, output_of(*psql, real, "-c", COUNT), output_of(*psql, synthetic, "-c", COUNT)
        )


def record(row: dict) -> None:
    """In place of any earlier result for that database and scale."""
    results = pd.DataFrame([row]).round(1).assign(scale=row["scale"])
    if RESULTS.exists():
        results = pd.concat([pd.read_csv(RESULTS), results])
    case = ["database", "scale"]
    results.drop_duplicates(case, keep="last").sort_values(case).to_csv(RESULTS, index=False)
    print(row, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scales", nargs="*", type=float, default=[0.1, 1])
    parser.add_argument("--server", metavar="URL")
    options = parser.parse_args()
    for scale in options.scales:
        with TemporaryDirectory() as folder:
            output_of("tpchgen-cli", "csv", "-s", scale, "--output-dir", folder)
            if options.server:
                record(
                    {"database": "PostgreSQL", "scale": scale} | in_postgresql(Path(folder), options.server)
                )
            else:
                record({"database": "SQLite", "scale": scale} | in_sqlite(Path(folder)))


if __name__ == "__main__":
    main()
