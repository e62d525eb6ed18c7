"""The Take part page: the papers' experiments, for one visitor or a whole class."""

from .learner import BeTheLearner
from .projector import Projector

VIEWS = (BeTheLearner, Projector)
