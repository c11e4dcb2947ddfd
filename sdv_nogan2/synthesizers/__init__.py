"""The SDV adapter.

SDV must finish loading before any module here starts, because it imports them as plugins: were one
of them half-loaded at that moment, SDV would warn and leave its class out.
"""

import sdv  # noqa: F401
