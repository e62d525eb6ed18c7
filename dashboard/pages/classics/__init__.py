"""The Classics page: five experiments that every model must face."""

from .attention import AttentionView
from .five_four import FiveFourView
from .order import OrderView
from .shift import ShiftView
from .six_types import SixTypesView

VIEWS = (SixTypesView, FiveFourView, AttentionView, OrderView, ShiftView)
