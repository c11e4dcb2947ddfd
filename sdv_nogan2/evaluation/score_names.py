"""The names of the scores. `docs/evaluation.md` defines each."""

SCORES = (
    "detection",
    "inspection",
    "ks",
    "ks_base",
    "pairs",
    "triples",
    "utility_loss",
    "rules_kept",
    "effects",
    "nearer_train",
    "membership",
    "calibrated",
    "copies",
    "copies_base",
    "replayed",
    "replayed_limit",
    "rebuilt",
    "rebuilt_limit",
    "sdv_quality",
    "sdv_diagnostic",
)
PRIVACY_SCORES = ("nearer_train", "membership", "calibrated", "copies", "replayed", "rebuilt")

RELATED_DETECTIONS = ("in_tables", "with_parents", "with_children", "along_sequences")
RELATED_SCORES = (
    "detection",
    "children",
    *RELATED_DETECTIONS,
    *PRIVACY_SCORES,
    "sdv_quality",
    "sdv_diagnostic",
)
