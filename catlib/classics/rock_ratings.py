"""Hayes et al.'s ratings of rocks after few and many examples, and the Bayesian model's fit."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..arrays import Array
from ..fitting.maximum_likelihood import fit
from ..fitting.results import GroupedFit
from ..models.bayesian_rules import BayesianRules

#: Their examples were of two sizes.
THEIR_EXAMPLES = np.tile([0.4, 0.6], 6)
#: The sizes at which the model's ratings are predicted, in centimetres.
SIZES = np.linspace(0.4, 2.6, 111)
_COMMON = ("typical_size", "response_scaling", "lapse", "rival_similarity")


@dataclass(frozen=True, eq=False)
class Ratings:
    """Means from 0 to 1, by condition, number of examples and size; and the model's fit."""

    means: pd.Series
    fit: GroupedFit

    @classmethod
    def of(cls, trials: pd.DataFrame) -> "Ratings":
        # Everyone in a condition met the same examples, so one learner can stand for them all.
        slot = trials.groupby("participant").cumcount()
        first = trials.groupby("condition")["participant"].transform("first")
        totals = trials.groupby(["condition", slot])["count"].transform("sum")
        pooled = trials.assign(count=totals)[trials["participant"] == first]
        counts = pooled.groupby(["response", "condition", "kept_examples", "size"])["count"].sum()
        model = BayesianRules(extent=((SIZES[0],), (SIZES[-1],)))
        fitted = fit(model, pooled, by="condition", shared=_COMMON, starts=1, rng=0)
        return cls(counts["yes"] / (counts["yes"] + counts["no"]), fitted)

    def predicted(self, condition: str, count: int) -> Array:
        model = self.fit[condition].model
        learner = model.learn(THEIR_EXAMPLES[:count], ["yes"] * count, categories=["yes", "no"])
        return learner.predict_proba(SIZES)[:, 0]
