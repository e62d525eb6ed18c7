"""The numbers behind the pictures of a fit: where it meets the responses, and where it misses."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from ..arrays import Array, Indices
from ..core.inputs import Names
from ..core.training import Training
from .columns import distinct
from .design import Design
from .results import Fit, Fitted, group_columns

# With fewer responses than this to a typical stimulus, its proportions are mostly noise.
_FEWEST_RESPONSES = 5
_MOST_POINTS = 2000
_BINS = 20
_BLOCKS = 12
_MOST_LEARNERS = 12


@dataclass(frozen=True, eq=False)
class Surface:
    """What the fitted model answers after training, over two features, and what was answered.

    Attributes
    ----------
    features : the names of the two; any others are held at their means
    limits : (2, 2) the low and high end of each
    probabilities : (cells, cells, k), by the second feature and then the first
    points, shares : (s, 2) places, and (s, k) each response's share there in the later trials
    """

    features: Names
    categories: Names
    limits: Array
    probabilities: Array
    points: Array
    shares: Array


@dataclass(frozen=True)
class Goodness:
    """How near predicted proportions come to observed ones.

    Attributes
    ----------
    r_squared : the share of their variance, about each category's mean, that is accounted for. It
        is negative if those means do better, and NaN if there is no variance.
    rmsd : the root of the mean squared difference
    over : words for what the proportions are of
    """

    r_squared: float
    rmsd: float
    over: str

    @classmethod
    def of(cls, agreement: pd.DataFrame) -> "Goodness":
        """From the table of `Responses.observed_against_predicted`."""
        observed = agreement["observed"]
        error = np.square(observed - agreement["predicted"]).mean()
        means = observed.groupby(agreement["category"], sort=False).transform("mean")
        variance = np.square(observed - means).mean()
        over = (
            "each stimulus's response proportions"
            if (agreement["pooled_by"] == "stimulus").all()
            else "bins of trials with like predictions, since few stimuli repeat"
        )
        r_squared = 1 - error / variance if variance > 1e-12 else np.nan
        return cls(float(r_squared), float(np.sqrt(error)), over)

    def __str__(self) -> str:
        r_squared = "undefined" if np.isnan(self.r_squared) else f"= {self.r_squared:.3f}"
        return f"R² {r_squared}, RMSD = {self.rmsd:.3f}"


@dataclass(frozen=True, eq=False)
class Responses:
    """A fit's responses beside its predictions of them, for the whole design or one learner."""

    fit: Fitted

    @property
    def design(self) -> Design:
        return self.fit.design

    @property
    def categories(self) -> Names:
        return self.design.all_categories

    @cached_property
    def _fits_of(self) -> dict[tuple[Hashable, Hashable], list[tuple[Fit, int]]]:
        """Each learner's fits, several if blocks were fitted apart, and its place in each."""
        found: dict[tuple[Hashable, Hashable], list[tuple[Fit, int]]] = {}
        for part in self.fit.parts.values():
            for at in np.flatnonzero(part.design.response_counts).tolist():
                found.setdefault(part.design.learners[at], []).append((part, at))
        return found

    @cached_property
    def rows(self) -> pd.DataFrame:
        """The design's rows that have a prediction, in the order of `fit.predictions`."""
        design = self.design
        learner = design.learner_of_row
        taught = design.labels >= 0
        table = pd.DataFrame({"learner": learner, "item": design.items, "count": design.counts})
        table["condition"] = pd.factorize(pd.Series([c for c, _ in design.learners]))[0][learner]
        table["response"] = design.recoded(design.responses, self.categories)
        # A test item's right answer is the label that it was last taught with.
        labels = pd.Series(design.recoded(design.labels, self.categories)).where(taught)
        table["right"] = labels.groupby([learner, design.items]).ffill().fillna(-1).astype(int)
        lessons = pd.Series(taught).groupby(learner)
        table["late"] = 2 * lessons.cumsum() >= lessons.transform("sum")
        parts = [part.design for part in self.fit.parts.values()]
        fitted = np.concatenate([part.positions[part.answered] for part in parts])
        rows = design.answered[np.isin(design.positions[design.answered], fitted)]
        # A response that is not scored was still a trial.
        responded = pd.Series((design.responses >= 0) | (design.answers >= 0))
        table["trial"] = responded.groupby(learner).cumsum()
        return table.iloc[rows[np.argsort(design.positions[rows])]].reset_index(drop=True)

    def _chosen(self, learners: Indices | None) -> tuple[pd.DataFrame, Array, Array]:
        """Some learners' rows, with (n, k) observed and predicted counts of each response."""
        rows = self.rows if learners is None else self.rows[self.rows["learner"].isin(learners)]
        counts = rows["count"].to_numpy()[:, None]
        observed = counts * (rows["response"].to_numpy()[:, None] == range(len(self.categories)))
        return rows, observed, counts * self.fit.predictions.to_numpy()[rows.index]

    def observed_against_predicted(self, learners: Indices | None = None) -> pd.DataFrame:
        """`observed` and `predicted` shares of each `category`, for each stimulus of a condition.

        Where stimuli hardly repeat, trials are pooled by their prediction instead; `pooled_by`
        says which. `responses` is how many stand behind each row.
        """
        rows, observed, predicted = self._chosen(learners)
        cells = rows.groupby(["condition", "item"]).ngroup().to_numpy()
        sizes = np.bincount(cells, rows["count"])
        by_stimulus = 0 < len(sizes) <= _MOST_POINTS and np.median(sizes) >= _FEWEST_RESPONSES
        tables = []
        for code, category in enumerate(self.categories):
            if not by_stimulus:
                cells = (predicted[:, code] / rows["count"] * _BINS * 0.999).to_numpy(int)
            sums = (
                pd.DataFrame(
                    {
                        "observed": observed[:, code],
                        "predicted": predicted[:, code],
                        "responses": rows["count"].to_numpy(),
                    }
                )
                .groupby(cells)
                .sum()
            )
            sums[["observed", "predicted"]] /= sums[["responses"]].to_numpy()
            # A category of another condition is neither chosen nor predicted.
            in_play = sums["observed"] + sums["predicted"] > 0
            tables.append(sums[in_play].assign(category=category))
        pooled_by = "stimulus" if by_stimulus else "prediction"
        return pd.concat(tables, ignore_index=True).assign(pooled_by=pooled_by)

    def goodness(self, learners: Indices | None = None) -> Goodness:
        """R² and RMSD."""
        return Goodness.of(self.observed_against_predicted(learners))

    def learning_curve(self, learners: Indices | None = None) -> pd.DataFrame:
        """`observed` and `predicted` accuracy around each `trial`, where there is a right answer.

        It is empty for pooled counts, and wherever else the order of the rows is not known.
        """
        rows, observed, predicted = self._chosen(learners)
        in_order = self.design.order_known and rows["count"].max() == 1
        known = np.flatnonzero((rows["right"] >= 0) & in_order)
        right, trial = rows["right"].to_numpy()[known], rows["trial"].to_numpy()[known]
        table = pd.DataFrame(
            {
                "trial": trial,
                "observed": observed[known, right],
                "predicted": predicted[known, right],
            }
        )
        block = (trial - 1) * _BLOCKS // trial.max(initial=1)
        return table.groupby(block).mean().reset_index(drop=True)

    def taught_alike(self, learners: Indices) -> Indices:
        """Those who share the first one's condition and labelled stimuli, and so one surface."""
        design = self.design

        def lessons(learner: int) -> tuple[Hashable, set[tuple[int, int]]]:
            rows = design.first_rows[learner] + np.arange(design.lengths[learner])
            rows = rows[design.labels[rows] >= 0]
            pairs = zip(design.items[rows].tolist(), design.labels[rows].tolist(), strict=True)
            return design.learners[learner][0], set(pairs)

        first = lessons(learners[0])
        return learners[[lessons(learner) == first for learner in learners]]

    def surface(self, learners: Indices, features: tuple[int, int], cells: int = 40) -> Surface:
        """The mean surface of the first few of these learners, and the responses of them all."""
        design = self.design
        rows, observed, _ = self._chosen(learners)
        pool = design.pool_of(range(len(design.learners)))[0]
        shown = pool[:, list(features)]
        margin = np.where(np.ptp(shown, axis=0) > 0, 0.1 * np.ptp(shown, axis=0), 1.0)
        limits = np.column_stack([shown.min(axis=0) - margin, shown.max(axis=0) + margin])
        middles = limits[:, :1] + (np.arange(cells) + 0.5) / cells * np.diff(limits)
        probes = np.tile(pool.mean(axis=0), (cells**2, 1))
        probes[:, features[1]] = np.repeat(middles[1], cells)
        probes[:, features[0]] = np.tile(middles[0], cells)

        averaged = rows["learner"].unique()[:_MOST_LEARNERS]
        total = np.zeros((cells**2, len(self.categories)))
        for learner in averaged:
            condition = design.learners[learner][0]
            columns = [self.categories.index(each) for each in design.categories[condition]]
            fits = self._fits_of[design.learners[learner]]
            each = [_after_training(fit, at, probes, learner) for fit, at in fits]
            weights = [fit.design.response_counts[at] for fit, at in fits]
            total[:, columns] += np.average(each, 0, weights) / len(averaged)

        late = rows["late"].to_numpy()
        places = design.pool[rows["item"].to_numpy()[late]][:, list(features)]
        if features[0] == features[1]:
            places[:, 1] = limits[1].mean()
        sums = pd.DataFrame(observed[late]).groupby(list(places.T)).sum()
        if len(sums) > _MOST_POINTS:  # They are sorted, so the first ones all lie on the left.
            sums = sums.sample(_MOST_POINTS, random_state=0)
        return Surface(
            tuple(design.features[each] for each in features),
            self.categories,
            limits,
            total.reshape(cells, cells, -1),
            np.reshape(sums.index.tolist(), (-1, 2)),
            sums.to_numpy() / sums.to_numpy().sum(axis=1, keepdims=True),
        )


def _after_training(fit: Fit, place: int, probes: Array, stream: int) -> Array:
    """(m, k): one learner's fitted response probabilities once all its labels are seen."""
    # The other learners' stimuli stay, since a model may take its ranges from them.
    alone = fit.design.with_counts(fit.design.counts * (fit.design.learner_of_row == place))
    own = next(alone.batches()).training
    taught, count = own.labels[0] >= 0, own.category_count
    training = Training(own.pool, own.items[:, taught], own.labels[:, taught], count)
    *shares, guessers = fit.mixture.prior
    rng = np.random.default_rng([fit.plan.seed, stream])
    answers = [
        model.choose(model.recall(model.remember(training, rng), probes[None]))[0]
        for model in fit.mixture.kinds
    ]
    return np.tensordot(shares, answers, 1) + guessers / count


@dataclass(frozen=True, eq=False)
class Pictured:
    """A fit with the numbers for its pictures, which take too long to work out while drawing.

    Attributes
    ----------
    where : words for whose training the surface follows, unless everyone had the same
    """

    fit: Fitted
    agreement: pd.DataFrame
    curve: pd.DataFrame
    surface: Surface
    where: str

    @classmethod
    def of(
        cls, fit: Fitted, learners: list[int] | None = None, features: tuple[int, int] = (0, 1)
    ) -> "Pictured":
        """For some learners, or for all. If none of those has been fitted yet, for all."""
        responses = Responses(fit)
        fitted = responses.rows["learner"].unique()
        chosen = fitted if learners is None else np.intersect1d(learners, fitted)
        chosen = chosen if len(chosen) else fitted
        alike = responses.taught_alike(chosen)
        condition, participant = fit.design.learners[chosen[0]]
        if len(alike) < sum(fit.design.learners[each][0] == condition for each in chosen):
            where = f" as participant {_shortened(participant)} was"
        else:
            where = f" in “{_shortened(condition)}”" if condition is not None else ""
        across, up = np.minimum(features, len(fit.design.features) - 1)
        return cls(
            fit,
            responses.observed_against_predicted(chosen),
            responses.learning_curve(chosen),
            responses.surface(alike, (across, up)),
            where,
        )


def _shortened(name: object) -> str:
    text = " ".join(str(name).split())
    return text if len(text) <= 14 else f"{text[:13]}…"


def estimates_of(fit: Fitted, intervals: pd.DataFrame | None = None) -> pd.DataFrame:
    """A row for each parameter of each group: `who`, `parameter`, `estimate`.

    A table from `catlib.fitting.intervals` adds `low` and `high`.
    """
    rows = [
        (", ".join(map(str, group_columns(fit.plan, group).values())), name, value)
        for group, part in fit.parts.items()
        for name, value in part.parameters.items()
    ]
    estimates = pd.DataFrame(rows, columns=["who", "parameter", "estimate"])
    if intervals is None:
        return estimates
    needed = {"parameter", "low", "high", *fit.plan.by}
    if not isinstance(intervals, pd.DataFrame) or needed - {*intervals}:
        raise ValueError("intervals must be the table that catlib.intervals gives for this fit.")
    # A table turns the group 1 into 1.0 if another is 0.5, and the fit has it as a whole number.
    columns = [
        np.array(values, object)[codes]
        for codes, values in (distinct(intervals[name]) for name in fit.plan.by)
    ]
    who = [", ".join(str(each[row]) for each in columns) for row in range(len(intervals))]
    ends = intervals[["parameter", "low", "high"]].assign(who=np.array(who, object))
    return estimates.merge(ends, how="left", on=["who", "parameter"])
