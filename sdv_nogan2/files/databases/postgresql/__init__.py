"""PostgreSQL servers."""

from importlib.util import find_spec

from sdv_nogan2.errors import InputError

if find_spec("psycopg") is None:
    raise InputError("PostgreSQL needs its driver. Install it with: pip install 'sdv-nogan2[postgresql]'")
