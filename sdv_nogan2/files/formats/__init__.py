"""A module for each file format, which both reads and writes it.

To add a format, write its `read` and its `writer` in a module here, and list its suffixes in `registry.py`. The
commands, folders of tables and compression then know it. `feather.py` is the shortest example.
"""
