"""The Playground page: the visitor's own stimuli, and several models side by side."""

from .view import Playground

VIEWS = (Playground,)
