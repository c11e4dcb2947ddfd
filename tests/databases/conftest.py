"""A real PostgreSQL server on loopback, for as long as the tests run."""

import os
import shutil
import socket
import subprocess
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from tests.databases.support import PASSWORD, execute


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def server():
    """Its URL, up to the name of a database."""
    pytest.importorskip("psycopg")
    initdb = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    if initdb is None:
        pytest.skip("PostgreSQL's server is not installed")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
    with TemporaryDirectory() as folder:
        Path(folder, "password").write_text(PASSWORD)
        shutil.chown(folder, user or os.geteuid())

        def run(program, *arguments):
            command = [Path(initdb).with_name(program), "-D", "data", *arguments]
            subprocess.run(command, user=user, cwd=folder, check=True, capture_output=True)

        run(
            "initdb",
            "-U",
            "ann",
            "-A",
            "scram-sha-256",
            "--pwfile=password",
            "-E",
            "UTF8",
            "--no-locale",
            "-N",
        )
        run("pg_ctl", "start", "-l", "log", "-o", f"-h 127.0.0.1 -p {port} -k '' -c fsync=off")
        try:
            yield f"postgresql://ann:{PASSWORD}@127.0.0.1:{port}/"
        finally:
            run("pg_ctl", "stop", "-m", "immediate")


@pytest.fixture(scope="session")
def new_url(server):
    """Gives the URL of a database that does not exist or, given a script, of one that it has been run in."""
    numbers = count()

    def new(script=None):
        name = f"shop_{next(numbers)}"
        if script is not None:
            execute(server + "postgres", f"CREATE DATABASE {name}")
            execute(server + name, script)
        return server + name

    return new
