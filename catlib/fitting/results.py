"""What a fit returns."""

import html
import math
from abc import ABC, abstractmethod
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Array, Mask
from ..core.display import Plottable
from ..core.model import Model
from ..core.training import UNANSWERED
from ..settings import shown
from .design import Design
from .diagnostics import information_at, parameter_flags
from .likelihood import Likelihood
from .optimiser import Descent
from .plan import Plan
from .population import Population
from .restarts import times_found
from .search import best_of
from .space import Space

NOT_CONVERGED = "The search did not converge; allow more evaluations or more starts."


@dataclass(frozen=True, eq=False, repr=False)
class Fitted(Plottable, ABC):
    """What pooled and grouped fits have in common.

    Attributes
    ----------
    plan : the fit's arguments, with the seed and the defaults that it used
    """

    plan: Plan
    design: Design

    _drawn_by = "plot_fit"

    @property
    @abstractmethod
    def parts(self) -> dict[Hashable, "Fit"]:
        """The fit of each group; a pooled fit is one group, called None."""

    @property
    @abstractmethod
    def parameter_count(self) -> int:
        """The degrees of freedom: weights that sum to 1 count one less than their number."""

    @property
    @abstractmethod
    def flags(self) -> tuple[str, ...]:
        """A sentence for each reason to distrust the estimates."""

    @abstractmethod
    def table(self) -> pd.DataFrame:
        """A row a group, with its parameters, measures of fit and flags."""

    @property
    def log_likelihood(self) -> float:
        """The sum of log P(response), with no multinomial coefficient."""
        return float(sum(fit.by_learner[0].sum() for fit in self.parts.values()))

    @property
    def responses(self) -> int:
        return int(sum(fit.design.response_counts.sum() for fit in self.parts.values()))

    @cached_property
    def accuracy(self) -> float:
        """The share of responses that were the model's likeliest one; ties share the credit."""
        return sum(fit.hits for fit in self.parts.values()) / self.responses

    @property
    def aic(self) -> float:
        return 2 * self.parameter_count - 2 * self.log_likelihood

    @property
    def bic(self) -> float:
        return self.parameter_count * math.log(self.responses) - 2 * self.log_likelihood

    @cached_property
    def predictions(self) -> pd.DataFrame:
        """P(response) on each row that has a response: the trials' index, a column a category.

        A mixture predicts with its shares, before anything is known of the person.
        """
        columns = list(self.design.all_categories)
        blocks, positions, labels = [], [], []
        for fit in self.parts.values():
            likelihood, design = fit.likelihood, fit.design
            for runs, values in zip(
                likelihood.batches, likelihood.predict(fit.mixture), strict=True
            ):
                rows = design.answered[runs.places]
                blocks.append(np.zeros((len(rows), len(columns))))
                blocks[-1][:, [columns.index(each) for each in runs.batch.categories]] = values
                positions.append(design.positions[rows])
                labels.append(design.index[rows])
        table = pd.DataFrame(np.concatenate(blocks), labels[0].append(labels[1:]), columns)
        return table.iloc[np.argsort(np.concatenate(positions), kind="stable")]

    @cached_property
    def participants(self) -> pd.DataFrame:
        """A row a learner: responses, log likelihood, and the chance of being a guesser.

        With several kinds of learner there is also the chance of being each kind. A fit by a kept
        column has a row for each of its values.
        """
        fits = self.parts.values()
        table = people_table([learner for fit in fits for learner in fit.design.learners])
        for name in self.design.kept_among(self.plan.by):
            values = [group_columns(self.plan, group)[name] for group in self.parts]
            table[name] = pd.Series(values).repeat([len(f.design.learners) for f in fits]).array
        table["responses"] = np.concatenate([f.design.response_counts for f in fits]).astype(int)
        table["log_likelihood"] = np.concatenate([fit.by_learner[0] for fit in fits])
        *kinds, table["guessing"] = np.concatenate([fit.by_learner[1] for fit in fits]).T
        for number, chance in enumerate(kinds if len(kinds) > 1 else [], 1):
            table[f"kind {number}"] = chance
        return table

    @property
    def sees_answers(self) -> bool:
        """Whether any fitted learner is affected by its own earlier answers."""
        return any(kind.sees_answers for fit in self.parts.values() for kind in fit.mixture.kinds)

    @property
    def trial_flags(self) -> list[str]:
        """What concerns the trials as a whole."""
        found = [
            f"{name} has next to no effect at any value, so it was not fitted."
            for name in self.plan.idle
        ]
        single = (self.design.answers != UNANSWERED).any()
        if single and not self.design.order_known and self.sees_answers:
            found.append(
                "The trials do not say in which order the answers were given. This model sees its "
                "earlier answers, and if their order matters to it, its estimates may be well off."
            )
        strays = self.design.strays
        if strays and self.design.rates_one_category:
            fit = next(iter(self.parts.values()))
            if fit.likelihood.rules_out(fit.mixture.kinds[0]):
                found.append(
                    f"The response {shown(list(strays))} is never a label. If it rejects the one "
                    "category that is taught, fit the rival similarity too."
                )
        elif strays:
            found.append(
                "Responses that are never a label count as categories too, and there are "
                f"{len(strays):,}: {shown(list(strays))}. If they mean no answer, empty those "
                "cells, or name them in read_trials(missing=...)."
            )
        return found

    def __getstate__(self) -> dict[str, Any]:
        # The batches are as large as the data times the runs, and quick to make again.
        return {name: value for name, value in vars(self).items() if name != "likelihood"}

    def _table_html(self) -> str:
        return table_html(self.table(), self.flags)

    def __repr__(self) -> str:
        return f"{type(self.plan.model).__name__} fit\n{self.table().to_string(max_rows=20)}"


@dataclass(frozen=True, eq=False, repr=False)
class Fit(Fitted):
    """One set of parameters, fitted to some trials.

    Attributes
    ----------
    searches : where each start began and ended
    """

    searches: tuple[Descent, ...]

    @property
    def parts(self) -> dict[Hashable, "Fit"]:
        return {None: self}

    @cached_property
    def space(self) -> Space:
        return self.plan.space(self.design)

    @cached_property
    def likelihood(self) -> Likelihood:
        return self.plan.likelihood(self.design)

    @cached_property
    def best(self) -> Descent:
        return best_of(self.searches)

    @cached_property
    def mixture(self) -> Population:
        """The fitted `kinds`, their `kind_shares` and the share of `guessers`."""
        mixture = self.space.mixture(self.best.point)
        return mixture.named(self.design.features, self.design.common_categories)

    @cached_property
    def by_learner(self) -> tuple[Array, Array, int]:
        return self.likelihood.by_learner(self.mixture)

    @cached_property
    def hits(self) -> float:
        total = 0.0
        for runs, chances in zip(
            self.likelihood.batches, self.likelihood.predict(self.mixture), strict=True
        ):
            rows = self.design.answered[runs.places]
            likeliest = chances >= chances.max(axis=1, keepdims=True) - 1e-12
            credit = likeliest[np.arange(len(rows)), self.design.responses[rows]]
            total += float(self.design.counts[rows] @ (credit / likeliest.sum(axis=1)))
        return total

    @property
    def model(self) -> Model[Any]:
        """The fitted model; of several kinds of learner, the commonest."""
        return self.mixture.kinds[self.mixture.kind_shares.argmax()]

    @property
    def guessers(self) -> float:
        return self.mixture.guessers

    @property
    def parameters(self) -> dict[str, float]:
        """The fitted numbers, with a name such as "attention[size]" for each weight."""
        return self.space.named(self.best.point)

    @property
    def parameter_count(self) -> int:
        return self.space.degrees_of_freedom

    @property
    def converged(self) -> bool:
        return self.best.converged

    @property
    def starts(self) -> pd.DataFrame:
        """A row a start: its values, and the negative log likelihood at which its search ended."""
        return pd.DataFrame(
            self.space.named(each.start)
            | {"loss": each.loss, "converged": each.converged, "evaluations": each.evaluations}
            for each in self.searches
        )

    @property
    def shared_coordinates(self) -> Mask:
        return self.space.marking(self.space.keeping(self.plan.shared).parameters)

    @cached_property
    def information(self) -> Array:
        """The curvature of the negative log likelihood, in the space's coordinates."""
        return information_at(self.likelihood.objective(self.space), self.best.point)

    @cached_property
    def flags(self) -> tuple[str, ...]:
        own = ~self.shared_coordinates
        found = [] if self.plan.by else self.trial_flags
        found += [] if self.converged else [NOT_CONVERGED]
        if len(self.searches) > 2 and times_found(self.searches, self.plan.starts, 1) == 1:
            found.append("Only one start reached this maximum, so more starts may find a higher.")
        objective = self.likelihood.objective(self.space)
        found += parameter_flags(self.space, objective, self.best.point, self.information, own)
        if self.log_likelihood == -math.inf:
            found.append(
                f"The model rules out {self.by_learner[2]:,} of the responses, such as a category "
                "not yet taught, so the log likelihood is -inf and the estimates rest on the "
                "others. Free lapse."
            )
        (silent,) = np.nonzero(self.design.response_counts == 0)
        if len(silent):
            names = ", ".join(repr(self.design.learners[each][1]) for each in silent[:10])
            found.append(f"There are no responses from {len(silent)} of the participants: {names}.")
        return tuple(found)

    def score(self, trials: pd.DataFrame) -> float:
        """The log likelihood of other trials under these parameters.

        Where it would be -inf, it is the one that cross-validation gives.
        """
        design = Design.of(trials, self.design, score=self.plan.score)
        likelihood = self.plan.likelihood(design)
        likelihood.check(self.mixture)
        exact = float(likelihood.by_learner(self.mixture)[0].sum())
        return exact if exact > -math.inf else float(self.held_out(design).sum())

    def held_out(self, design: Design) -> Array:
        """(learners,) finite log likelihoods of responses that were not fitted.

        A few responses cannot show that nobody ever slips. So if anything was estimated, or a
        response is ruled out, the lapse is raised to half a response in each category.
        """
        likelihood = self.plan.likelihood(design)
        exact, _, ruled_out = likelihood.by_learner(self.mixture)
        if self.plan.legacy and np.isfinite(exact).all():
            return exact
        if not (self.plan.free or ruled_out or self.by_learner[2]):
            return exact
        slips = design.category_counts.max() / 2
        least = slips / (self.responses + slips)
        kinds = tuple(kind.replace(lapse=max(kind.lapse, least)) for kind in self.mixture.kinds)
        return likelihood.by_learner(replace(self.mixture, kinds=kinds))[0]

    def row(self) -> dict[str, Any]:
        measures = ("log_likelihood", "responses", "aic", "bic", "converged")
        flags = {"flags": " ".join(self.flags)}
        return self.parameters | {name: getattr(self, name) for name in measures} | flags

    def table(self) -> pd.DataFrame:
        return pd.DataFrame([self.row()])


@dataclass(frozen=True, eq=False, repr=False)
class GroupedFit(Fitted):
    """A fit for each participant or each condition.

    Attributes
    ----------
    failures : why each group that is not in `fits` could not be fitted
    shared_flags : the flags of the parameters that all groups share
    """

    fits: dict[Hashable, Fit]
    failures: dict[Hashable, str]
    shared_flags: tuple[str, ...] = ()

    @property
    def parts(self) -> dict[Hashable, Fit]:
        return self.fits

    def __getitem__(self, group: Hashable) -> Fit:
        return self.fits[group]

    @property
    def parameter_count(self) -> int:
        first = next(iter(self.fits.values())).space
        shared = first.keeping(self.plan.shared).degrees_of_freedom
        return shared + sum(fit.parameter_count - shared for fit in self.fits.values())

    @property
    def flags(self) -> tuple[str, ...]:
        by = " and ".join(self.plan.by)
        return (
            *self.trial_flags,
            *self.shared_flags,
            *(f"{by} {group!r} was not fitted. {why}" for group, why in self.failures.items()),
            *filter(None, [self.stopped]),
            *(f"{by} {group!r}: {flag}" for group, fit in self.fits.items() for flag in fit.flags),
        )

    @property
    def stopped(self) -> str:
        """How far the fit had got, if it is that of an unfinished job."""
        done, total = len(self.fits) + len(self.failures), len(self.design.groups(self.plan.by))
        return f"Only {done:,} of the {total:,} groups have been fitted." if done < total else ""

    def table(self) -> pd.DataFrame:
        rows = {group: fit.row() for group, fit in self.fits.items()}
        rows |= {
            group: {"responses": 0, "converged": False, "flags": f"Not fitted. {why}"}
            for group, why in self.failures.items()
        }
        groups = [group for group in self.design.groups(self.plan.by) if group in rows]
        names = dict.fromkeys(name for fit in self.fits.values() for name in fit.parameters)
        table = pd.DataFrame([group_columns(self.plan, group) | rows[group] for group in groups])
        return table[list(dict.fromkeys([*self.plan.by, *names, *next(iter(rows.values()))]))]


def table_html(table: pd.DataFrame, flags: Sequence[str]) -> str:
    """For a notebook, with the flags below. The classes keep a `$` from starting mathematics."""
    shown = table.drop(columns="flags").to_html(
        max_rows=20, index=any(table.index.names), na_rep="", float_format="{:.3f}".format
    )
    more = [f"And {len(flags) - 10:,} more flags."] if len(flags) > 10 else []
    listed = "".join(f"<li>{html.escape(flag)}</li>" for flag in [*flags[:10], *more])
    return f'<div class="tex2jax_ignore mathjax_ignore">{shown}<ul>{listed}</ul></div>'


def group_columns(plan: Plan, group: Any) -> dict[str, Any]:
    """The cells that name a group in a table."""
    return dict(zip(plan.by, group if len(plan.by) > 1 else [group], strict=False))


def people_table(learners: list[tuple[Hashable, Hashable]]) -> pd.DataFrame:
    """A row a learner: `participant`, and `condition` if the trials have one."""
    table = pd.DataFrame(learners, columns=["condition", "participant"])
    return table[["participant", *([] if learners[0][0] is None else ["condition"])]]
