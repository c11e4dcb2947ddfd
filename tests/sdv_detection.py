"""Metadata as SDV detects it, with real ranges and guesses by name: what many users bring."""

from sdv.metadata import Metadata

from sdv_nogan2.sdv_versions import IS_SDV_2


def detected_by_sdv(frame):
    if IS_SDV_2:
        return Metadata.detect_from_dataframes({"table": frame})
    return Metadata.detect_from_dataframe(frame, "table")
