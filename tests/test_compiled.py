"""Where kernels are cached. Each test runs a small package that has our `compiled.py` and one kernel."""

import os
import shutil
import subprocess
import sys

import pytest

from sdv_nogan2 import compiled

KERNEL = """
from sdv_nogan2 import constants
from sdv_nogan2.compiled import kernel

@kernel
def answer():
    return constants.ANSWER
"""
SCRIPT = """
import numba
from sdv_nogan2.kernels import answer
print(answer(), len(answer.stats.cache_hits), repr(numba.config.CACHE_DIR))
"""


@pytest.fixture
def package(tmp_path):
    folder = tmp_path / "site" / "sdv_nogan2"
    folder.mkdir(parents=True)
    shutil.copy(compiled.__file__, folder)
    (folder / "__init__.py").touch()
    (folder / "constants.py").write_text("ANSWER = 1")
    (folder / "kernels.py").write_text(KERNEL)
    return folder


def run(package, home):
    """The kernel's result, whether it came from the cache, and the folder that other packages' kernels get."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("NUMBA_")}
    environment |= {"HOME": str(home), "XDG_CACHE_HOME": str(home)}
    command = [sys.executable, "-B", "-c", SCRIPT]
    return subprocess.check_output(command, cwd=package.parent, env=environment, text=True).split()


def test_kernels_are_cached_outside_the_package_until_what_they_import_changes(package, tmp_path):
    installed = set(package.rglob("*"))
    assert run(package, tmp_path / "home") == ["1", "0", "''"]
    assert run(package, tmp_path / "home") == ["1", "1", "''"]
    (package / "constants.py").write_text("ANSWER = 2")
    assert run(package, tmp_path / "home") == ["2", "0", "''"]
    assert set(package.rglob("*")) == installed


@pytest.mark.parametrize("pattern", ["*.nbi", "*.nbc"])
def test_a_damaged_cache_is_replaced(package, tmp_path, pattern):
    run(package, tmp_path / "home")
    (cached,) = (tmp_path / "home").rglob(pattern)
    cached.write_bytes(cached.read_bytes()[:10])
    assert run(package, tmp_path / "home") == ["1", "0", "''"]
    assert run(package, tmp_path / "home") == ["1", "1", "''"]


def test_without_a_cache_folder_kernels_run_and_leave_nothing(package, tmp_path):
    installed = set(package.rglob("*"))
    (tmp_path / "a file").touch()
    assert run(package, tmp_path / "a file") == ["1", "0", "''"]
    assert set(package.rglob("*")) == installed


def test_a_change_that_no_kernel_sees_keeps_the_cache(package):
    before = compiled.source_digest(package)
    (package / "report.py").write_text("TITLE = 'Report'")
    assert compiled.source_digest(package) == before
