"""Your data: from a lab's trial file to fits and a comparison of models."""

from .data_view import YourTable

VIEWS = (YourTable,)
