"""The classes of this package that a saved file holds. Their names and fields are part of its format."""

from sdv_nogan2.model.groups.aggregates import Count, Filter, Outcomes, Pick, Sum
from sdv_nogan2.model.groups.clock import Clock
from sdv_nogan2.model.groups.context import RowContext
from sdv_nogan2.model.groups.drawer import Drawer
from sdv_nogan2.model.groups.history import History, Memory
from sdv_nogan2.model.groups.panel import Panel
from sdv_nogan2.model.groups.panel_times import PanelTimes
from sdv_nogan2.model.groups.process import OpenLabels, Process
from sdv_nogan2.model.groups.repeats import Repeat
from sdv_nogan2.model.groups.siblings import Siblings
from sdv_nogan2.model.groups.skeleton import OneWay, Skeleton
from sdv_nogan2.model.groups.steps import Step
from sdv_nogan2.model.groups.time_effects import CalendarPart, Expectation, Period, TimeEffect, Usual
from sdv_nogan2.rules.declared import Ascending

RECORDS = (
    Ascending,
    CalendarPart,
    Clock,
    Count,
    Drawer,
    Expectation,
    Filter,
    History,
    Memory,
    OneWay,
    OpenLabels,
    Outcomes,
    Panel,
    PanelTimes,
    Period,
    Pick,
    Process,
    Repeat,
    RowContext,
    Siblings,
    Skeleton,
    Step,
    Sum,
    TimeEffect,
    Usual,
)
