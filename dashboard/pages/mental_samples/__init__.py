"""The Mental samples page: stored against generated exemplars, in many dimensions."""

from .noise import NoiseDimensions
from .real_stimuli import RealStimuli

VIEWS = (NoiseDimensions, RealStimuli)
