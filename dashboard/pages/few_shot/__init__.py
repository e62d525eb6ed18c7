"""The Few-shot page: new categories from a few words or one example."""

from .new_category import NewCategory
from .people import RealPeople
from .subcategory import Subcategories
from .table_one import TableOne

VIEWS = (Subcategories, NewCategory, TableOne, RealPeople)
