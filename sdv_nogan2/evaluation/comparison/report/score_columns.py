"""The scores that a report shows, and how to read each."""

from typing import NamedTuple

from sdv_nogan2.evaluation.score_names import PRIVACY_SCORES

FIDELITY = "Fidelity"
SDV_REPORTS = "SDV's reports"
PRIVACY = "Privacy"
COST = "Cost"
# One table of all the groups would be wider than the page.
GROUPS_OF_TABLES = [(FIDELITY, SDV_REPORTS), (PRIVACY, COST)]


class ScoreColumn(NamedTuple):
    """A column of the score table. `name` is the score's, and `digits` the decimals that it is shown with."""

    name: str
    group: str
    title: str
    ideal: str
    digits: int
    meaning: str


TABLE_COLUMNS = [
    ScoreColumn("detection", FIDELITY, "Detection", "0.5", 3,
        "How well boosted trees tell synthetic rows from the holdout (AUC). 0.5 is a coin toss, and 1 means "
        "that they always can."),
    ScoreColumn("inspection", FIDELITY, "Inspection", "0.5", 3,
        "The same, given what an analyst would add: clock and calendar parts, durations, last digits, and the "
        "sums and ratios that pile up in the real rows."),
    ScoreColumn("ks", FIDELITY, "KS", "as real", 3,
        "The largest gap between the synthetic and the holdout's joint distribution. The real training "
        "half's figure is the base: the gap that chance alone leaves."),
    ScoreColumn("pairs", FIDELITY, "Pairs", "1", 2,
        "The error in tables of two columns, as a multiple of the training half's own error."),
    ScoreColumn("triples", FIDELITY, "Triples", "1", 2, "The same, for tables of three columns."),
    ScoreColumn("utility_loss", FIDELITY, "Utility loss", "0", 3,
        "The AUC or R² lost on the holdout when a model learns from synthetic rows instead of real ones."),
    ScoreColumn("rules_kept", FIDELITY, "Rules kept", "1", 2,
        "The share of the real data's rules that hold about as often as in the holdout."),
    ScoreColumn("effects", FIDELITY, "Effects", "1", 2,
        "The size of a regression's coefficients on synthetic rows, as a share of their real size."),
    ScoreColumn("sdv_quality", SDV_REPORTS, "Quality", "1", 3,
        "SDV's score for column shapes and pair trends. Shuffled columns often do well on it."),
    ScoreColumn("sdv_diagnostic", SDV_REPORTS, "Diagnostic", "1", 3,
        "SDV's check that values are in range, categories known and keys unique."),
    ScoreColumn("nearer_train", PRIVACY, "Nearer to training", "0.5", 3,
        "The share of synthetic rows nearer to a training row than to any holdout row. Copying gives 1."),
    ScoreColumn("membership", PRIVACY, "Membership", "0.5", 3,
        "How well closeness to the synthetic rows reveals who was in the training half (AUC)."),
    ScoreColumn("calibrated", PRIVACY, "Calibrated", "0.5", 3,
        "The same, from how much more the sample crowds round each of a person's values than other real rows "
        "do (AUC). It catches real numbers that come back one at a time."),
    ScoreColumn("copies", PRIVACY, "Copies", "0", 3,
        "The share of rows equal to a training row, less the share equal to a holdout row."),
    ScoreColumn("replayed", PRIVACY, "Replayed", "0", 3,
        "In the worst id or personal column, the share of the training half's own values that come back, less "
        "that of the holdout's."),
    ScoreColumn("rebuilt", PRIVACY, "Rebuilt", "0", 0,
        "How many people of the training half come back with facts that together single them out, beyond "
        "chance."),
    ScoreColumn("seconds", COST, "Time", "", 0,
        "Time on the clock to fit and sample. A first run after installing includes compiling."),
]  # fmt: skip

_OF_ONE_TABLE = {column.name: column for column in TABLE_COLUMNS}
RELATED_COLUMNS = [
    ScoreColumn("children", FIDELITY, "Children per parent", "as real", 3,
        "The largest gap (KS) between the synthetic and the holdout's numbers of children. For sequences, these are "
        "their lengths."),
    ScoreColumn("in_tables", FIDELITY, "In tables", "0.5", 3, _OF_ONE_TABLE["detection"].meaning),
    ScoreColumn("with_parents", FIDELITY, "With parents", "0.5", 3, "The same, for each row beside its parent."),
    ScoreColumn("with_children", FIDELITY, "With children", "0.5", 3,
        "The same, for each parent beside the number, means, spreads and common labels of its children."),
    ScoreColumn("along_sequences", FIDELITY, "Along sequences", "0.5", 3,
        "The same, for each step beside the one before it and the change between them."),
    _OF_ONE_TABLE["sdv_quality"]._replace(
        meaning="SDV's score for column shapes, pair trends, cardinality and trends across tables."),
    _OF_ONE_TABLE["sdv_diagnostic"]._replace(
        meaning="SDV's check that values are in range, keys unique, and relationships valid."),
    *(_OF_ONE_TABLE[name] for name in (*PRIVACY_SCORES, "seconds")),
]  # fmt: skip
