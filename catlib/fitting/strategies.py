"""Each person's best strategy in each block: a decision bound of some form, or guessing."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import xlogy

from ..arrays import Array, Indices
from ..core.display import Plottable
from ..core.inputs import Names
from ..core.jobs import LongCall
from ..core.tasks import Tasks
from ..inference.bound_search import (
    CORNERS,
    NO_PRIOR,
    Bounds,
    best_bounds,
    free_numbers,
    free_shares,
)
from ..models.decision_bound import (
    MAX_CONJUNCTIVE_FEATURES,
    DecisionBound,
    named_rows,
    row_labels,
    row_lengths,
)
from ..settings import NamedWeights, SettingError, one_of, shown, whole_number
from .columns import column_called
from .design import Design
from .results import people_table, table_html
from .space import MAX_COORDINATES, as_names

FORMS = ("one", "conjunctive", "linear", "quadratic")
GUESSING = ("guessing", "biased guessing")
# Blocks are fitted together in batches of about this many numbers, which stay in the cache.
_BATCH = 400_000
# BICs this close are equal, and the simpler strategy wins.
_TIE = 1e-4
# A response to which nobody gives this much of an even share may be a slip of the finger.
_RARE = 0.5


@dataclass(frozen=True)
class Strategy:
    """A form of bound, or a kind of guessing. A rule on one feature says which."""

    name: str
    form: str
    feature: int | None = None


@dataclass(frozen=True, eq=False)
class Block:
    """Some of one learner's responses, as rows of the design."""

    learner: int
    name: Any
    rows: Indices


@dataclass(frozen=True, eq=False)
class BlockFit:
    """How each strategy did on a block.

    Attributes
    ----------
    log_likelihood, parameters, bic : (strategies,); NaN for one that the block is too short for
    model : the best strategy, with its fitted settings
    """

    log_likelihood: Array
    parameters: Array
    bic: Array
    best: int
    model: DecisionBound


@dataclass(frozen=True, eq=False, repr=False)
class Strategies(Plottable):
    """The result of `strategies`. Every table and list has a row for each block, in one order.

    Attributes
    ----------
    stopped : how far the work had got, if it is that of an unfinished job
    """

    design: Design
    candidates: Sequence[Strategy]
    blocks: Sequence[Block]
    fits: Sequence[BlockFit]
    stopped: str = ""

    _drawn_by = "plot_strategies"

    @property
    def names(self) -> list[str]:
        return [each.name for each in self.candidates]

    @property
    def models(self) -> list[DecisionBound]:
        """The best strategy in each block, which can be simulated or scored like any model."""
        return [fit.model for fit in self.fits]

    def categories(self, row: int) -> Names:
        return self.design.categories[self.design.learners[self.blocks[row].learner][0]]

    @cached_property
    def extent(self) -> Array:
        """(2, d): the least and the greatest value of each feature that anyone answered."""
        stimuli = self.design.pool[self.design.items[self.design.answered]]
        return np.array([stimuli.min(axis=0), stimuli.max(axis=0)])

    @cached_property
    def bic(self) -> pd.DataFrame:
        """A column a strategy."""
        return pd.DataFrame([fit.bic for fit in self.fits], columns=self.names)

    @cached_property
    def table(self) -> pd.DataFrame:
        """See `strategies`."""
        design, bic = self.design, self.bic.to_numpy()
        table = people_table([design.learners[block.learner] for block in self.blocks])
        table["block"] = [block.name for block in self.blocks]
        starts = np.cumsum([0, *(len(block.rows) for block in self.blocks[:-1])])
        rows = np.concatenate([block.rows for block in self.blocks])
        kinds = True, design.labels[rows] >= 0, design.labels[rows] == design.responses[rows]
        total, told, right = (np.add.reduceat(design.counts[rows] * each, starts) for each in kinds)
        table["responses"] = total.astype(int)
        table["accuracy"] = right / np.where(told, told, np.nan)
        table["strategy"] = [self.names[fit.best] for fit in self.fits]
        table["lead"] = np.diff(np.sort(bic, axis=1)[:, :2])[:, 0]
        table["rule"] = [
            _in_words(fit.model, self.categories(at), self.extent)
            for at, fit in enumerate(self.fits)
        ]
        table["log_likelihood"] = [fit.log_likelihood[fit.best] for fit in self.fits]
        table["parameters"] = [int(fit.parameters[fit.best]) for fit in self.fits]
        return pd.concat([table, self.bic.rename(columns="bic[{}]".format)], axis=1)

    @cached_property
    def counts(self) -> pd.DataFrame:
        """How many people each strategy describes best, with a row a block of each condition."""
        keys = [name for name in ("condition", "block") if name in self.table]
        chosen = pd.get_dummies(pd.Categorical(self.table["strategy"], self.names))
        table = self.table
        if pd.api.types.is_numeric_dtype(table["block"]):
            # The first person may have missed a block.
            conditions = pd.factorize(table.get("condition", 0 * table["block"]))[0]
            table = table.iloc[np.lexsort((table["block"], conditions))]
        counts = chosen.loc[table.index].groupby([table[name] for name in keys], sort=False).sum()
        return counts.set_axis(self.names, axis=1)

    def _table_html(self) -> str:
        return table_html(self.counts.assign(flags=""), list(filter(None, [self.stopped])))

    def __repr__(self) -> str:
        return f"People best described by each strategy\n{self.counts.to_string(max_rows=24)}"


@LongCall
def strategies(
    trials: pd.DataFrame,
    blocks: int | str | None = None,
    *,
    block_size: int | None = None,
    forms: str | Iterable[str] = FORMS,
    score: Any = None,
    exclude: Any = None,
    jobs: int | None = None,
) -> Tasks[Strategies]:
    """Fit guessing and every form of `DecisionBound` to each block of each person, and rank by BIC.

    Parameters
    ----------
    blocks : how many equal blocks each person's responses make, or a kept column that names them
    block_size : or else how many responses make a block. With neither there is one block.
    forms : those to try beside guessing; "one" is tried on each feature
    score, exclude, jobs : as in `fit`

    Returns
    -------
    `Strategies`. Its `table` has each block's `strategy`, its `lead` in BIC over the next best,
    the `rule` in words, and the BIC of every strategy.
    """
    design = Design.of(trials, score=score, exclude=exclude)
    design.check()
    # This refuses too many categories.
    row_lengths("one", 1, int(design.category_counts.max()))
    _refuse_stray_keys(design)
    candidates = _candidates(design.features, as_names(forms, "forms"))
    found = list(_blocks(design, blocks, block_size))
    batches = list(_batches(design, found))

    def assemble(done: dict[int, list[BlockFit]]) -> Strategies:
        fits = {at: fit for n in done for at, fit in zip(batches[n], done[n], strict=True)}
        order = sorted(fits)
        short = f"Only {len(fits):,} of the {len(found):,} blocks have been fitted."
        parts = [found[at] for at in order], [fits[at] for at in order]
        return Strategies(design, candidates, *parts, short if len(fits) < len(found) else "")

    def task(batch: list[int]) -> Any:
        own = [found[at].rows for at in batch]
        categories = design.categories[design.learners[found[batch[0]].learner][0]]
        stimuli = np.zeros((len(own), max(map(len, own)), len(design.features)))
        tallies = np.zeros((len(own), len(categories), stimuli.shape[1]))
        for at, rows in enumerate(own):
            stimuli[at, : len(rows)] = design.pool[design.items[rows]]
            tallies[at, design.responses[rows], np.arange(len(rows))] = design.counts[rows]
        return partial(_fit_blocks, candidates, stimuli, tallies, design.features, categories)

    return Tasks([*map(task, batches)], assemble, jobs)


def _refuse_stray_keys(design: Design) -> None:
    """One more category would make everyone who guesses among the real ones look biased."""
    rows, tallies = design.answered, np.zeros((len(design.learners), design.category_counts.max()))
    np.add.at(tallies, (design.learner_of_row[rows], design.responses[rows]), design.counts[rows])
    shares = tallies / design.response_counts.clip(min=1)[:, None]
    for condition, names in design.categories.items():
        own = np.array([each == condition for each, _ in design.learners])
        rare = np.flatnonzero(shares[own, : len(names)].max(axis=0) < _RARE / len(names))
        labels = design.labels[own[design.learner_of_row]]
        strays = [names[code] for code in rare if code not in labels and tallies[own].any()]
        if strays and len(names) > 2:
            raise ValueError(
                f"These responses are rare and never a label: {shown(strays)}. As categories they "
                "would change everyone's strategy. If they mean no answer, empty those cells, or "
                "name them as missing when the file is read."
            )


def _candidates(features: Names, forms: Sequence[str]) -> list[Strategy]:
    """From the simplest, which wins a tie. With one feature, two of the forms are no different."""
    if len(features) > MAX_CONJUNCTIVE_FEATURES:
        raise ValueError(
            f"Strategies can be found among at most {MAX_CONJUNCTIVE_FEATURES} features, "
            f"not {len(features):,}."
        )
    wanted = {one_of("forms", form, *FORMS) for form in forms}
    if len(features) == 1 and wanted & {"conjunctive", "linear"}:
        wanted = wanted - {"conjunctive", "linear"} | {"one"}
    found = [Strategy(name, name) for name in GUESSING]
    if "one" in wanted:
        found += [Strategy(f"only {name}", "one", at) for at, name in enumerate(features)]
    return found + [Strategy(form, form) for form in FORMS[1:] if form in wanted]


def _blocks(design: Design, blocks: int | str | None, size: int | None) -> Iterator[Block]:
    if blocks is not None and size is not None:
        raise SettingError("Give the number of blocks or their size, not both.")
    if isinstance(blocks, str):
        column = str(column_called(blocks, design.kept, "blocks"))
        by = ["participant", *([] if None in design.categories else ["condition"]), column]
        groups: dict[Any, Indices] = design.group_rows(by)
        for key, rows in groups.items():
            yield Block(int(design.learner_of_row[rows[0]]), key[-1], rows)
        return
    count = 1 if blocks is None else whole_number("blocks", blocks, 1)
    size = None if size is None else whole_number("block_size", size, 1)
    if (count > 1 or size) and design.counts[design.answered].max() > 1:
        raise ValueError("These rows count several responses each, so they make only one block.")
    learners = design.learner_of_row[design.answered]
    for rows in np.split(design.answered, np.flatnonzero(np.diff(learners)) + 1):
        cuts = range(size, len(rows), size) if size else min(count, len(rows))
        for number, part in enumerate(np.array_split(rows, cuts), 1):
            yield Block(int(design.learner_of_row[rows[0]]), number, part)


def _batches(design: Design, blocks: list[Block]) -> Iterator[list[int]]:
    """Blocks of one condition and about one length, so that padding at most doubles the work."""
    alike: dict[tuple[Any, int], list[int]] = {}
    for at, block in enumerate(blocks):
        key = design.learners[block.learner][0], (len(block.rows) - 1).bit_length()
        alike.setdefault(key, []).append(at)
    for (condition, bits), members in alike.items():
        each = 2**bits * (len(design.categories[condition]) * (len(design.features) + 1)) ** 2
        size = max(_BATCH // each, 1)
        yield from (members[first : first + size] for first in range(0, len(members), size))


def _fit_blocks(
    candidates: Sequence[Strategy],
    stimuli: Array,
    tallies: Array,
    features: Names,
    categories: Names,
) -> list[BlockFit]:
    """From (b, n, d) stimuli and the (b, k, n) tallies of their responses."""
    totals, count = tallies.sum(axis=2), len(categories)
    responses = totals.sum(axis=1)
    shares = totals / responses[:, None]
    log_likelihood, parameters = np.full((2, len(candidates), len(stimuli)), np.nan)
    log_likelihood[:2] = -responses * np.log(count), xlogy(totals, shares).sum(axis=1)
    parameters[0], parameters[1] = 0, free_shares(tallies)
    log_likelihood[1, parameters[1] >= responses] = np.nan
    bic = parameters * np.log(responses) - 2 * log_likelihood
    bounds: dict[tuple[int, int], tuple[str, Bounds]] = {}
    for at, form, seen in _searches(candidates, stimuli, count):
        free = free_numbers(form, seen, tallies)
        enough = (free < responses) & (free <= MAX_COORDINATES)
        if enough.any():
            found, merit = best_bounds(form, seen, tallies, NO_PRIOR)
            score = free * np.log(responses) - 2 * merit
            better = enough & ~(bic[at] <= score)
            for kept, own in (log_likelihood, merit), (parameters, free), (bic, score):
                kept[at, better] = own[better]
            bounds |= {(at, block): (form, found) for block in np.flatnonzero(better).tolist()}
    fits = []
    for block, best in enumerate((bic <= np.nanmin(bic, axis=0) + _TIE).argmax(axis=0).tolist()):
        if (best, block) in bounds:
            form, found = bounds[best, block]
            rows, bias = found.rows(form, block), None
        else:
            form, rows = "linear", [[0.0] * (len(features) + 1)] * (count - 1)
            bias = NamedWeights.of(categories, shares[block]) if best else None
        bound = named_rows(row_labels(form, features, categories), rows)
        model = DecisionBound(form=form, bound=bound, bias=bias)
        fits.append(
            BlockFit(log_likelihood[:, block], parameters[:, block], bic[:, block], best, model)
        )
    return fits


def _searches(
    candidates: Sequence[Strategy], stimuli: Array, count: int
) -> Iterator[tuple[int, str, Array]]:
    """A strategy's position, a form of bound that it may take, and the stimuli as it sees them."""
    width = stimuli.shape[2]
    for at, strategy in enumerate(candidates):
        if strategy.feature is not None:
            seen = stimuli * (np.arange(width) == strategy.feature)
            yield at, "one", seen
            if count > 2 and width > 1:
                # One criterion, with a guess among the categories on each side, needs fewer
                # numbers. Without it such a person would pass for a user of two features.
                yield at, "conjunctive", seen
        elif strategy.form not in GUESSING:
            yield at, strategy.form, stimuli


def _in_words(model: DecisionBound, categories: Names, extent: Array) -> str:
    """Where one category is the answer, with the noise in the features' own units."""
    rows: Any = model.bound

    def criterion(row: Any, side: float = 1) -> str:
        *weights, intercept = row
        # The first weight that counts is made positive, and together they have length 1.
        used = [(name, each) for name, each in zip(row.names, weights, strict=False) if each]
        scale = np.sign(used[0][1]) * np.linalg.norm(weights)
        terms = " + ".join(f"{each / scale:.3g} {name}" for name, each in used)
        # Far from 0, rounding the weights would move the bound. So it turns about the stimuli.
        exact = np.divide(weights, scale)
        rounded = np.array([float(f"{each:.3g}") for each in exact])
        level = (rounded - exact) @ extent.mean(axis=0) - intercept / scale
        span = np.abs(exact) @ np.ptp(extent, axis=0)
        digits = 4 + int(np.log10(max(abs(level) / span, 1)))
        left = terms.replace("+ -", "− ") if len(used) > 1 else used[0][0]
        sign = ">" if side * scale > 0 else "<"
        return f"{left} {sign} {level:.{digits}g} (noise {1 / abs(scale):.2g})"

    if model.form != "conjunctive":
        plain = len(rows) == 1 and model.form != "quadratic" and any(rows[0][:-1])
        return f"{categories[0]} if {criterion(rows[0])}" if plain else ""
    used = [at for at in range(2) if any(rows[at][:-1])]
    # The categories in each corner, told apart only by the criteria that use a feature.
    sides = {
        name: tuple(CORNERS[int(corner) - 1, used])
        for name, corner in zip(categories, rows[2], strict=True)
        if corner
    }
    first = next(iter(sides.values()))
    names = " or ".join(str(name) for name, own in sides.items() if own == first)
    return f"{names} if {' and '.join(map(criterion, [rows[at] for at in used], first))}"
