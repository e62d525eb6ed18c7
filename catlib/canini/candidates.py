"""Every model, set up for a grid of two separable dimensions.

The forms were chosen on Carr et al.'s chains. The settings given are fixed or, if free, where the
search starts.
"""

from typing import Any

from ..core.model import Model
from ..fitting.candidates import Candidate
from ..fitting.space import as_names
from ..models.alcove import Alcove
from ..models.bayesian_rules import BayesianRules
from ..models.decision_bound import DecisionBound
from ..models.dpmm import Dpmm
from ..models.dynamic_exemplar import DynamicExemplar
from ..models.exemplar import Exemplar
from ..models.hdp import Hdp
from ..models.hdp_ppca import HdpPpca
from ..models.ppca import Ppca
from ..models.prototype import Prototype
from ..models.rational import Rational
from ..models.refresh import Refresh
from ..models.sustain import Sustain
from ..models.varying_abstraction import VaryingAbstraction

# Separable dimensions call for clusters that are parallel to the axes.
_SEPARABLE: dict[str, Any] = {"covariance": "diagonal", "base_rates": True, "samples": 8}
_CLUSTER_WIDTH = "spread spread_confidence response_scaling"
_FIRM_OR_LOOSE = [{"response_scaling": 2.0}, {"response_scaling": 0.5}]
_ONE_DIMENSION = [{"attention": (0.95, 0.05)}, {"attention": (0.05, 0.95)}]
_FOUR_KINDS = [where | how for where in _ONE_DIMENSION for how in _FIRM_OR_LOOSE]
_FORGETS = DynamicExemplar(specificity=2, background=0.1, forgetting=0.02, own_answers=0)
_REMEMBERS = _FORGETS.replace(own_answers=2)
_MEMORY = "specificity attention background forgetting response_scaling"
# Each of these has a specificity and an attention of its own too.
_DISTINCT_KINDS = [kind | {"specificity": 2.0} for kind in _FOUR_KINDS]
_STRIPES: dict[str, Any] = {"form": "stripes", "cuts": 3, "exceptions": 0.5}
_RULE_KEEPER = _STRIPES | {
    "model": "BayesianRules",
    "keeps_rule": True,
    "attention": (0.5, 0.5),
    "lapse": 0.03,
}


def _candidate(model: Model[Any], free: str, **options: Any) -> Candidate:
    """With lapses and, as in Canini et al. (2011), people who guess throughout."""
    free_names = [*free.split(), "lapse", "guessers"]
    return Candidate(model.replace(lapse=0.03), free_names, guessers=0.15, **options)


def _sampled(model: Model[Any], free: str, runs: int = 1, evaluations: int = 50) -> Candidate:
    """For a model whose likelihood is expensive and noisy, so that the search must be cut short.

    Such a search leaves the share of guessers almost anywhere, so that is held at about the value
    which the other fits find.
    """
    options: dict[str, Any] = {"guessers": 0.2, "runs": runs, "max_evaluations": evaluations}
    return Candidate(model.replace(lapse=0.02), [*free.split(), "lapse"], **options)


def _in_kinds(model: Model[Any], free: str, rules: bool = False) -> Candidate:
    if rules:
        kinds = [*_DISTINCT_KINDS, _RULE_KEEPER]
        return _candidate(model, f"{free} cuts exceptions shares", kinds=kinds)
    return _candidate(model, f"{free} shares", kinds=_DISTINCT_KINDS)


def for_one_feature(candidate: Candidate) -> Candidate:
    """The same form where attention means nothing. Kinds that differed only in it become one."""
    options, model = dict(candidate.options), candidate.model
    if "free" in options:
        options["free"] = [
            name for name in as_names(options["free"], "free") if name != "attention"
        ]
    if options.get("kinds"):
        kinds = [{n: v for n, v in kind.items() if n != "attention"} for kind in options["kinds"]]
        options["kinds"] = [kind for at, kind in enumerate(kinds) if kind not in kinds[:at]]
    if "attention" in model.declared():
        model = model.replace(attention=None)
    return Candidate(model, **options)


CANDIDATES: dict[str, Candidate] = {
    "Own answers and rules": _in_kinds(_REMEMBERS, f"{_MEMORY} own_answers", rules=True),
    "Own answers, four kinds": _in_kinds(_REMEMBERS, f"{_MEMORY} own_answers"),
    "Own answers": _candidate(_REMEMBERS, f"{_MEMORY} own_answers"),
    "Forgetting and rules": _in_kinds(_FORGETS, _MEMORY, rules=True),
    "Forgetting, four kinds": _in_kinds(_FORGETS, _MEMORY),
    "Forgetting": _candidate(_FORGETS, _MEMORY),
    "Rules, kept to": _candidate(
        BayesianRules(keeps_rule=True, **_STRIPES), "cuts exceptions attention"
    ),
    "Rules, averaged": _candidate(
        BayesianRules(**_STRIPES), "cuts exceptions attention response_scaling"
    ),
    "Prototype": _candidate(Prototype(form="laplace"), "spread_floor response_scaling"),
    "Exemplar": _candidate(Exemplar(), "specificity attention response_scaling"),
    "Exemplar, four kinds": _candidate(
        Exemplar(), "specificity response_scaling shares", kinds=_FOUR_KINDS
    ),
    "Exemplar, no guessers": Candidate(
        Exemplar(lapse=0.03), ["specificity", "attention", "response_scaling", "lapse"]
    ),
    "Varying abstraction": _candidate(
        VaryingAbstraction(), "specificity attention response_scaling"
    ),
    "Decision bound": _candidate(DecisionBound(), "noise"),
    "PPCA": _candidate(Ppca(), "response_scaling"),
    "HDP-PPCA": _candidate(HdpPpca(), "response_scaling"),
    "Rational": _sampled(
        Rational(
            inference="particles", particles=4, label_prior=0.01, spread=0.05, spread_confidence=1
        ),
        "coupling spread response_scaling",
        runs=2,
    ),
    "SUSTAIN": _sampled(Sustain(), "focus competition decisiveness"),
    "ALCOVE": _sampled(
        Alcove(specificity=2, attention=(0.5, 0.5), learning_rate=0.04, attention_rate=0.01),
        "specificity attention learning_rate decisiveness",
        evaluations=80,
    ),
    "DPMM": _sampled(Dpmm(spread_confidence=1, **_SEPARABLE), _CLUSTER_WIDTH),
    "HDP": _sampled(Hdp(shared_concentration=5, spread_confidence=1, **_SEPARABLE), _CLUSTER_WIDTH),
    "REFRESH-style": _sampled(Refresh(**_SEPARABLE), _CLUSTER_WIDTH),
}
