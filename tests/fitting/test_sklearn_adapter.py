import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from catlib import Exemplar, Prototype, as_sklearn


@pytest.mark.parametrize("model", [Exemplar(), Prototype()])
def test_it_passes_scikit_learns_own_checks(model):
    results = check_estimator(as_sklearn(model), on_skip=None)
    # That check is for array API support, which the adapter does not claim.
    assert {each["check_name"] for each in results if each["status"] != "passed"} <= {
        "check_array_api_input"
    }
    assert len(results) > 40


def test_it_gives_the_models_probabilities_in_the_order_of_its_classes():
    stimuli = pd.DataFrame({"size": [0.0, 1, 2], "hue": [0.0, 1, 0]})
    model = Exemplar(specificity=2, lapse=0.1)
    classifier = as_sklearn(model).fit(stimuli, ["B", "A", "C"])
    assert list(classifier.classes_) == ["A", "B", "C"]
    expected = model.learn(stimuli, "BAC").predict_proba(stimuli)
    assert_allclose(classifier.predict_proba(stimuli), expected)
    assert_allclose(classifier.predict_proba(stimuli[["hue", "size"]]), expected)


def test_a_grid_search_in_a_pipeline_reaches_the_models_settings():
    stimuli = np.random.default_rng(0).uniform(-1, 1, (120, 2)) * [1, 1000]
    pipeline = make_pipeline(StandardScaler(), as_sklearn(Exemplar()))
    search = GridSearchCV(pipeline, {"classifier__model__specificity": [0.01, 8]}, cv=3)
    search.fit(stimuli, stimuli.prod(axis=1) > 0)
    assert search.best_estimator_[-1].model == Exemplar(specificity=8)
    assert search.best_score_ > 0.85
