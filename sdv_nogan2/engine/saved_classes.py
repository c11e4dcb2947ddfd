"""The classes of this package that a saved file holds. Their names and fields are part of its format."""

from sdv_nogan2.engine.calibration.calibration import Calibration
from sdv_nogan2.engine.calibration.cell_margins import CellMargin
from sdv_nogan2.engine.calibration.engine import CalibratedEngine
from sdv_nogan2.engine.calibration.levels import Levels
from sdv_nogan2.engine.counts.binning import Binning
from sdv_nogan2.engine.counts.chain import Chain
from sdv_nogan2.engine.counts.conditional import ConditionalModel
from sdv_nogan2.engine.counts.features import Cross, Fitted, Plain
from sdv_nogan2.engine.counts.location import Location
from sdv_nogan2.engine.counts.regression import Regression
from sdv_nogan2.engine.counts.tracks import Track
from sdv_nogan2.engine.counts.trees import Forest
from sdv_nogan2.engine.grouping import Grouping
from sdv_nogan2.engine.holding.regressors import Indicator, Magnitude, Square
from sdv_nogan2.engine.holding.statistics import HeldStatistics
from sdv_nogan2.engine.marginal import Marginal
from sdv_nogan2.engine.moments import Correlations, Run, Term
from sdv_nogan2.engine.moments.blocks import Blocks
from sdv_nogan2.engine.moments.engine import MomentsEngine
from sdv_nogan2.engine.moments.views import ColumnView

RECORDS = (
    Binning,
    Blocks,
    CalibratedEngine,
    Calibration,
    CellMargin,
    Chain,
    ColumnView,
    ConditionalModel,
    Correlations,
    Cross,
    Fitted,
    Forest,
    Grouping,
    HeldStatistics,
    Indicator,
    Levels,
    Location,
    Magnitude,
    Square,
    Marginal,
    MomentsEngine,
    Plain,
    Regression,
    Run,
    Term,
    Track,
)
