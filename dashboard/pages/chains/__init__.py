"""The Chains page: iterated learning by models, and by people."""

from .model_chains import ModelChains
from .people import PeopleAndModels

VIEWS = (ModelChains, PeopleAndModels)
