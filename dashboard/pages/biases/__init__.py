"""The Biases page: the study of Canini et al. (2011), and what it shows about learners."""

from .clusters import Clusters
from .conditions import Conditions
from .settling import Settling
from .which_model import WhichModel
from .why import WhyItWorks

VIEWS = (Conditions, Settling, Clusters, WhichModel, WhyItWorks)
