"""Any model as a scikit-learn classifier."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from ..arrays import Array
from ..core.inputs import feature_names
from ..core.model import Model
from .population import Population

_NESTED = "model__"


class Classifier(ClassifierMixin, BaseEstimator):
    """Learns the rows of X in order, with y as their labels. The model's settings are not fitted.

    Each setting is a nested parameter, such as `model__specificity`, for searches over a grid.

    Attributes
    ----------
    learner_ : the trained `Learner`, whose categories are positions in `classes_`
    """

    def __init__(self, model: Model[Any], random_state: Any = None) -> None:
        self.model = model
        self.random_state = random_state

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        names = self.model.declared() if deep and isinstance(self.model, Model) else ()
        return super().get_params(deep) | {_NESTED + n: getattr(self.model, n) for n in names}

    def set_params(self, **params: Any) -> Self:
        nested = {
            n.removeprefix(_NESTED): params.pop(n) for n in [*params] if n.startswith(_NESTED)
        }
        super().set_params(**params)
        if nested:
            self.model = self.model.replace(**nested)
        return self

    def fit(self, X: Any, y: Any) -> Self:
        stimuli, labels = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(labels)
        self.classes_, codes = np.unique(labels, return_inverse=True)
        self._features = feature_names(X)
        model = self.model.arranged(self._features, self.classes_)
        # The learner knows the classes only by position.
        model = model.replace(bias=model.bias and tuple(model.bias))
        self.learner_ = model.learn(stimuli, codes, rng=self.random_state)
        return self

    def predict_proba(self, X: Any) -> Array:
        evidence = self._log_similarity(X)
        return self.learner_.model.choose(evidence)

    def predict_log_proba(self, X: Any) -> Array:
        evidence = self._log_similarity(X)
        return self.learner_.model.log_choose(evidence)

    def predict(self, X: Any) -> np.ndarray:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

    def _log_similarity(self, X: Any) -> Array:
        check_is_fitted(self)
        given, learned = feature_names(X), self._features
        if given and learned and set(given) == set(learned):
            X = X[list(learned)]
        return self.learner_.log_similarity(validate_data(self, X, dtype=np.float64, reset=False))


def as_sklearn(model: Model[Any], random_state: Any = None) -> Classifier:
    """The model as a classifier, for pipelines, cross-validation and searches over its settings."""
    return Classifier(Population.of(model).kinds[0], random_state)
