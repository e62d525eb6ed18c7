"""Trials tables with simulated responses, and an example experiment whose truth is known."""

from collections.abc import Container, Hashable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Array, Indices, Seed
from ..core.chains import Chains
from ..core.choice import draw_responses
from ..core.inputs import Names, decode_labels
from ..core.model import Model
from ..core.tasks import as_seed
from ..core.training import UNANSWERED, UNTAUGHT
from ..models.exemplar import Exemplar
from ..models.prototype import Prototype
from .design import SIMULATED, Design
from .likelihood import Likelihood
from .plan import Plan
from .population import Population
from .results import Fit, Fitted, people_table

# Size and angle of each member. The last of each category lies on the other's side.
_MEMBERS = {
    "A": [(1, 1), (1, 3), (2, 2), (2, 5), (3, 1), (3, 4), (6, 2)],
    "B": [(6, 6), (6, 4), (5, 5), (4, 2), (4, 6), (5, 3), (1, 6)],
}
#: The most rows that `chain_trials` makes of chains whose items were shown more than once.
MAX_REPEATED_ROWS = 10**7
_BLOCKS = 8
_GROUP_SIZE = 6
#: The share of attention that each condition's instructions put on size, on average.
ATTENTION_TO_SIZE = {"told size": 0.75, "told angle": 0.3}


def simulate(
    model: Model[Any] | Fitted,
    trials: pd.DataFrame | None = None,
    *,
    kinds: Sequence[Mapping[str, Any]] | None = None,
    guessers: float = 0.0,
    shuffle: bool | None = None,
    rng: Seed = None,
) -> pd.DataFrame:
    """The same trials, answered by a model or a fit. The options are those of `fit`.

    A fit answers with each group's own estimates, and with its kinds of learner and its guessers.
    Without `trials`, it answers those that it was fitted to.

    Every row that has a response gets a new one; if none has, every row gets one. A row that
    counts several responses becomes a row for each category chosen. The column `kept_simulated`
    is added, so that pages and reports never take the responses for people's.
    """
    if isinstance(model, Fitted):
        if kinds is not None or guessers or shuffle is not None:
            raise ValueError("A fit has its own kinds, guessers and shuffle, so leave them out.")
        trials = _fitted_trials(model) if trials is None else trials
        design, plan = answerable(trials, like=model.design), model.plan.replace(seed=as_seed(rng))
        # One group's fit still has the plan of them all.
        plan = plan.replace(by=(), shared=()) if isinstance(model, Fit) else plan
        mixtures = {group: part.mixture for group, part in model.parts.items()}
        check_estimated(design, plan.by, mixtures)
    elif trials is None:
        raise ValueError("simulate needs trials for a model to answer. Only a fit has its own.")
    else:
        design = answerable(trials)
        plan = Plan.of(design, model, [], kinds=kinds, guessers=guessers, shuffle=shuffle, rng=rng)
        mixtures = {None: plan.base}
    drawn = simulated(plan, design, mixtures, np.random.default_rng(plan.seed))
    order = np.argsort(drawn.positions, kind="stable")
    result = trials.iloc[drawn.positions[order]].copy()
    result["response"] = _column(drawn, drawn.responses)[order]
    if "count" in result:
        result["count"] = drawn.counts[order].astype(int)
    if len(result) > len(trials):
        result["label"] = _column(drawn, drawn.labels)[order]
        result = result.reset_index(drop=True)
    result[SIMULATED] = 1
    return result


def check_estimated(design: Design, by: Sequence[str], estimated: Container[Hashable]) -> None:
    """Raise a `ValueError` if a group that answers is not among those of a fit."""
    for group, rows in design.group_rows(by).items():
        if group not in estimated and (design.responses[rows] != UNANSWERED).any():
            raise ValueError(
                f"The fit has no estimates for {' and '.join(by)} {group!r}. Leave "
                "those trials out, or simulate one group's fit: fit[group]."
            )


def _fitted_trials(fit: Fitted) -> pd.DataFrame:
    """The trials table of a fit, with only the responses that it has estimates for.

    A model that sees its answers must also give those that were not scored.
    """
    design, every_answer = fit.design, fit.sees_answers
    parts = [part.design for part in fit.parts.values()]
    rows = [slice(None) if every_answer else part.answered for part in parts]
    fitted = np.concatenate([part.positions[own] for part, own in zip(parts, rows, strict=True)])
    given = np.where(design.responses == UNANSWERED, design.answers, design.responses)
    responses = np.where(np.isin(design.positions, fitted), given, UNANSWERED)
    trials = people_table(list(design.learners)).iloc[design.learner_of_row].set_axis(design.index)
    trials[list(design.features)] = design.pool[design.items]
    trials["label"], trials["response"] = _column(design, design.labels), _column(design, responses)
    if (design.counts[design.answered] != 1).any():
        trials["count"] = design.counts.astype(int)
    for name, (codes, values) in design.kept.items():
        trials[name] = _decoded(codes, tuple(values))
    trials.attrs["order_known"] = design.order_known
    return trials.iloc[np.argsort(design.positions, kind="stable")]


def is_simulated(trials: pd.DataFrame) -> bool:
    """Whether any row came from `simulate`."""
    return SIMULATED in trials and bool((pd.to_numeric(trials[SIMULATED], "coerce") == 1).any())


def answerable(trials: pd.DataFrame, **options: Any) -> Design:
    """The trials' design, with every row to be answered if none has a response."""
    if isinstance(trials, pd.DataFrame) and "response" not in trials:
        trials = trials.assign(response=None)
    design = Design.of(trials, **options)
    if len(design.answered):
        return design
    if not all(design.categories.values()):
        raise ValueError("The column 'label' is empty, so there are no categories to answer with.")
    everything = np.zeros_like(design.responses)
    answers = design.answers if (design.counts > 1).any() else everything
    return design.replace(responses=everything, answers=answers).with_counts(design.counts)


def simulated(
    plan: Plan, design: Design, mixtures: Mapping[Hashable, Population], rng: np.random.Generator
) -> Design:
    """The design with its responses drawn afresh, from a mixture for each of the plan's groups.

    A group without a mixture gives no responses.
    """
    tallies = np.zeros((len(design.items), design.category_counts.max()))
    groups, answers = design.groups(plan.by), design.answers.copy()
    for group, part in design.parts(plan.by).items():
        if group in mixtures:
            # Where groups are blocks, each follows the answers drawn for those before it.
            rows = design.rows_of(groups[group])
            own = _tallies(plan, part.replace(answers=answers[rows]), mixtures[group], rng)
            tallies[rows, : own.shape[1]] += own
            drawn = own.any(axis=1) & (answers[rows] != UNANSWERED)
            answers[rows[drawn]] = own[drawn].argmax(axis=1)
    unanswered = tallies.sum(axis=1) == 0
    tallies[unanswered, 0] = 1
    rows, responses = np.nonzero(tallies)
    result = design.replace(answers=answers).with_rows(
        rows, np.bincount(design.learner_of_row[rows])
    )
    # Of the rows that one row becomes, only the last teaches.
    repeated = np.append(rows[:-1] == rows[1:], False)
    return result.replace(
        labels=np.where(repeated, UNTAUGHT, result.labels),
        responses=np.where(unanswered[rows], UNANSWERED, responses),
        counts=np.where(unanswered[rows], result.counts, tallies[rows, responses]),
    )


def _tallies(plan: Plan, design: Design, mixture: Population, rng: np.random.Generator) -> Array:
    """(rows, k): how often each response is given on each row."""
    # Counts pool many people, whom the average run stands for. Otherwise a person is one run.
    pooled = (design.counts[design.answered] > 1).any() and plan.average == "trials"
    likelihood = plan.replace(runs=plan.runs if pooled else 1, seed=as_seed(rng)).likelihood(design)
    likelihood.check(mixture)
    kind_of_learner = draw_responses(mixture.prior, rng.random(len(design.learners)))
    tallies = np.zeros((len(design.items), design.category_counts.max()))
    by_kind = [
        _answered_in_turn(model, likelihood, rng)
        if model.sees_answers and not pooled
        else likelihood.probabilities(model)
        for model in mixture.kinds
    ]
    for runs, *each in zip(likelihood.batches, *by_kind, strict=True):
        rows = design.answered[runs.places]
        every = np.stack([*each, np.full_like(each[0], 1 / each[0].shape[1])])
        chances = every[kind_of_learner[design.learner_of_row[rows]], np.arange(len(rows))]
        counts = design.counts[rows].astype(np.int64)
        tallies[rows, : chances.shape[1]] = rng.multinomial(counts, chances.clip(0, 1))
    return tallies


def _answered_in_turn(
    model: Model[Any], likelihood: Likelihood, rng: np.random.Generator
) -> list[Array]:
    """For each batch, (t, k) with a 1 for the answer that the model gave on each scored trial."""
    found = []
    for batch in (runs.batch for runs in likelihood.batches):
        uniform = rng.random(batch.scored.shape)
        answers = model.answer_trials(batch.training, batch.scored, uniform, rng)
        found.append(np.eye(len(batch.categories))[answers[batch.scored]])
    return found


def chain_trials(chains: Chains, features: Sequence[Any] | None = None) -> pd.DataFrame:
    """The learners of some chains as a trials table: the items taught, then all the answers.

    An item has a row for each time that it was shown. The order of the rows is not the learner's.
    `participant` is chain * generations + generation - 1. `features` names the columns.
    """
    if chains.seen is None:
        raise ValueError("These chains do not say which items each learner was taught (seen).")
    size, width = chains.stimuli.shape
    names = [f"x{feature + 1}" for feature in range(width)] if features is None else list(features)
    if len(names) != width:
        raise ValueError(f"features needs {width} names, but has {len(names)}.")
    seen, reached = chains.seen.reshape(-1, size), chains.reached[:, 1:].reshape(-1, 1)
    times = seen if chains.shown is None else seen * chains.shown.repeat(chains.generations, axis=0)
    rows = np.hstack([times, np.ones_like(seen)], dtype=np.intp) * reached
    if chains.shown is not None and rows.sum() > MAX_REPEATED_ROWS:
        raise ValueError(
            f"With their repeats, these chains make over {MAX_REPEATED_ROWS:,} trials."
        )
    learners, slots = np.repeat(np.nonzero(rows), rows[rows != 0], axis=1)
    both = np.concatenate([chains.codes[:, :-1], chains.codes[:, 1:]], axis=-1)
    codes = both.reshape(-1, 2 * size)[learners, slots]
    trials = pd.DataFrame(chains.stimuli[slots % size], columns=names)
    trials.insert(0, "participant", learners)
    trials["label"] = _decoded(np.where(slots < size, codes, -1), chains.categories)
    trials["response"] = _decoded(np.where(slots < size, -1, codes), chains.categories)
    trials.attrs["order_known"] = False
    return trials.assign(**{SIMULATED: 1}) if chains.about.get("simulated") else trials


def _column(design: Design, codes: Indices) -> Any:
    """Names for the codes of each condition's categories."""
    return _decoded(design.recoded(codes, design.all_categories), design.all_categories)


def _decoded(codes: Indices, categories: Names) -> Any:
    """A pandas array of categories, empty where the code is -1."""
    names = pd.array(decode_labels(np.arange(len(categories)), categories))
    return names.take(codes.astype(np.intp), allow_fill=True)


def example_learners() -> dict[tuple[str, str], Model]:
    """The model behind each (condition, participant). Every third one uses prototypes."""
    rng = np.random.default_rng(0)
    learners: dict[tuple[str, str], Model] = {}
    for condition, mean in ATTENTION_TO_SIZE.items():
        for number in range(_GROUP_SIZE):
            share = mean + rng.uniform(-0.08, 0.08)
            kind, specificity = (Prototype, 2.0) if number % 3 == 2 else (Exemplar, 3.0)
            learners[condition, f"simulated {len(learners) + 1:02}"] = kind(
                specificity=specificity * rng.uniform(0.8, 1.25),
                attention=(share, 1 - share),
                lapse=0.1,
            )
    return learners


def example_trials() -> pd.DataFrame:
    """Twelve simulated participants: eight blocks with feedback, then all 36 stimuli twice."""
    rng = np.random.default_rng(1)
    taught = [(*point, label) for label, points in _MEMBERS.items() for point in points]
    tested = [(size, angle, None) for size in range(1, 7) for angle in range(1, 7)]
    tables = []
    for (condition, participant), model in example_learners().items():
        blocks = [taught] * _BLOCKS + [tested] * 2
        rows = [block[position] for block in blocks for position in rng.permutation(len(block))]
        table = pd.DataFrame(
            [(participant, condition, *row) for row in rows],
            columns=["participant", "condition", "size", "angle", "label"],
        ).astype({"size": float, "angle": float})
        tables.append(simulate(model, table, rng=rng))
    return pd.concat(tables, ignore_index=True)
