"""Each model in one plain sentence, and as steps of words and TeX.

`@name` stands for a setting, and is shown as its slider's symbol and as its present value. Other
quantities are spelled out or take letters that no setting has. docs/models/ gives the full account.
"""

from collections.abc import Callable
from typing import Any

from catlib.core.model import Model

Step = tuple[str, str]

SENTENCES = {
    "Prototype": "Keeps each category's average.",
    "Exemplar": "Keeps every example it has met.",
    "DynamicExemplar": "Keeps examples, which may fade, and can keep its own answers too.",
    "VaryingAbstraction": "Keeps a few averages for each category.",
    "Rational": "Sorts items into clusters as they come.",
    "Dpmm": "Describes each category by as many clusters as it needs.",
    "Hdp": "Keeps few clusters or many, which categories may share.",
    "Refresh": "Learns which shapes clusters tend to have.",
    "Ppca": "Keeps each category's average, and the main ways that it varies.",
    "HdpPpca": "Learns how categories tend to vary.",
    "Alcove": "Learns from its errors what to attend to.",
    "Sustain": "Adds a cluster whenever it is surprised.",
    "BayesianRules": "Weighs every rule that could explain its examples.",
    "DecisionBound": "Draws a boundary between the categories, and forgets the examples.",
}

_DISTANCE = (
    "The distance from an object x to a remembered point y adds up their differences on each "
    "feature i, weighted by attention.",
    r"D(x,y)=\left(\sum_i {@attention}_i |x_i-y_i|^{@metric}\right)^{1/@metric}",
)
_FADING = r"\exp(-@specificity \cdot D(x,y)^{@decay})"
_JOINING = (
    "An item joins a cluster K in proportion to the number N of items in it, or starts a new one.",
    r"P(K)\propto N_K \qquad P(\text{new})\propto @concentration",
)
_MIXED = (
    "Similarity to category A is how strongly its clusters expect the object x.",
    r"S_A(x)=\sum_K P(K|A)\,P(x|K)",
)
_SUBSPACE = (
    "A member of category A is its prototype μ, moved along the components V by random scores z, "
    "with some noise added.",
    r"x=\mu_A+V_A z+\text{noise}",
)
_IMAGINING = (
    "Similarity compares x with imagined members, or with “exact” all that could be imagined.",
    r"S_A(x)\propto\frac{1}{@mental_samples}\sum_z \text{Normal}(x|\mu_A+V_A z,\text{noise})",
)
CHOICE = (
    "Category A is chosen by its share of the similarity to all categories B. A lapse is a guess.",
    r"P(A|x)=(1-@lapse)\frac{S_A(x)^{@response_scaling}}{\sum_B S_B(x)^{@response_scaling}}"
    r"+\frac{@lapse}{\text{categories}}",
)


_POOLED = {"sum": "", "mean": r"\frac{1}{N_A}", "bias": r"N_A^{-1/@response_scaling}"}


def _exemplar(model: Any) -> list[Step]:
    words = "Similarity fades with distance, and is added up over the N members y of category A."
    return [_DISTANCE, (words, rf"S_A(x)={_POOLED[model.pooling]}\sum_y {_FADING}")]


def _dynamic_exemplar(model: Any) -> list[Step]:
    fading = (
        "The memory M of an example y fades over the T trials since it was met. One that had no "
        "feedback is kept with the learner's own answer.",
        r"M_y=\exp(-@forgetting \cdot T) \qquad "
        r"M_y=@own_answers \cdot \exp(-@forgetting \cdot T)\text{ if its own}",
    )
    words = "Each category A has some noise, and then the similarity to what is remembered of it."
    total = rf"S_A(x)=@background+{_POOLED[model.pooling]}\sum_y M_y {_FADING}"
    return [_DISTANCE, fading, (words, total)]


def _prototype(model: Any) -> list[Step]:
    if model.form == "point":
        return [
            _DISTANCE,
            ("Similarity fades with distance from A's average y.", f"S_A(x)={_FADING}"),
        ]
    if model.form == "laplace":
        words = "Category A has a middle μ and a spread s on each feature i."
        return [(words, r"S_A(x)=\prod_i \frac{1}{2s_i}\exp\left(-\frac{|x_i-\mu_i|}{s_i}\right)")]
    words = "Category A is a bell-shaped cloud, with an average μ and a covariance Σ."
    return [(words, r"S_A(x)=\text{Normal}(x|\mu_A,\Sigma_A)")]


def _varying_abstraction(model: Any) -> list[Step]:
    words = "Category A is split into blocks, and each is kept as its average y."
    return [_DISTANCE, (words, rf"S_A(x)=\sum_{{y=1}}^{{@clusters}} {_FADING}")]


def _rational(model: Any) -> list[Step]:
    joining = (
        _JOINING[0],
        r"P(K)\propto @coupling \cdot N_K \qquad P(\text{new})\propto 1-@coupling",
    )
    words = "Each cluster predicts the label A as it does any other feature i."
    return [joining, (words, r"S_A(x)=\sum_K P(K)\,P(A|K)\prod_i P(x_i|K)")]


def _hdp(model: Any) -> list[Step]:
    borrowing = (
        "A new cluster may be borrowed from another category, by the number M of times that it "
        "was taken up before. At infinity it never is.",
        r"P(\text{borrow }K)\propto M_K \qquad P(\text{its own})\propto @shared_concentration",
    )
    return [_JOINING, borrowing, _MIXED]


def _refresh(model: Any) -> list[Step]:
    shapes = (
        "A cluster takes a shape J from a stock that all categories share. Shapes that many "
        "clusters M have are likelier.",
        r"P(J)\propto M_J+\frac{@component_concentration}{@max_components}",
    )
    return [_JOINING, shapes, _MIXED]


def _hdp_ppca(model: Any) -> list[Step]:
    borrowing = (
        "Each cluster varies along one component V. It borrows one that M others use, or brings a "
        "new one. A category with a label is one cluster.",
        r"P(V)\propto M_V \qquad P(\text{new})\propto @component_concentration",
    )
    return [_JOINING, borrowing, _SUBSPACE, _IMAGINING]


def _alcove(model: Any) -> list[Step]:
    output = (
        "Each stored example y is active as far as it resembles x, and votes through its links L.",
        rf"O_A=\sum_y L_{{Ay}}{_FADING}",
    )
    rules = {
        "softmax": r"\exp(@decisiveness \cdot O_A)",
        "background_noise": r"\max(O_A,0)+@background_noise",
    }
    learning = (
        "After each trial, links and attention move so as to reduce the squared error E.",
        r"\Delta L=-@learning_rate \frac{\partial E}{\partial L} \qquad "
        r"\Delta {@attention}=-@attention_rate \frac{\partial E}{\partial {@attention}}",
    )
    strength = (
        "The outputs O give each category its strength.",
        f"S_A(x)={rules[model.response_rule]}",
    )
    return [_DISTANCE, output, learning, strength]


def _sustain(model: Any) -> list[Step]:
    return [
        (
            "A cluster K is active as far as it matches x. Each feature i has a mismatch μ and a "
            "tuning t.",
            r"H_K=\frac{\sum_i t_i^{@focus}\exp(-t_i\mu_{iK})}{\sum_i t_i^{@focus}}",
        ),
        (
            "The most active cluster wins, held back by its rivals, and votes through its links L.",
            r"S_A(x)=\exp\left(@decisiveness \cdot L_A H\frac{H^{@competition}}"
            r"{\sum_K H_K^{@competition}}\right)",
        ),
        (
            "A wrong answer starts a new cluster. The winner's centre y then moves toward x, and "
            "its links and the tuning learn at the same rate.",
            r"\Delta y=@learning_rate \cdot (x-y)",
        ),
    ]


def _bayesian_rules(model: Any) -> list[Step]:
    average = (
        "Prior times likelihood gives the posterior. Similarity adds it up over the rules h that "
        "put the object x in category A.",
        r"S_A(x)=\frac{\sum_{h:\,x\in A} P(h)\,P(\text{examples}|h)}"
        r"{\sum_h P(h)\,P(\text{examples}|h)}",
    )
    if model.form == "boxes":
        prior = (
            "A rule h is a box, which may lie anywhere. Each side has a length s.",
            r"P(s)\propto s\,\exp(-s/@typical_size)",
        )
        likelihood = (
            "A box must hold all N examples. Under strong sampling a small one is likelier.",
            r"P(\text{examples}|h)\propto\text{size}(h)^{-@strong_sampling \cdot N}",
        )
        return [prior, likelihood, average]
    prior = (
        "A rule h cuts one feature into stripes, and gives each any label. Values that lie a "
        "distance D apart may have a cut between them.",
        r"P(\text{cut})=1-\exp(-@cuts \cdot D)",
    )
    likelihood = (
        "A label is the rule's, unless it is a random exception.",
        r"P(\text{label}|h)=(1-@exceptions)[\text{h gives it}]"
        r"+\frac{@exceptions}{\text{categories}}",
    )
    keeping = (
        "It keeps to one rule, so in a test its earlier answers count as examples too.",
        r"P(\text{answer}|h)=(1-@lapse)[\text{h gives it}]+\frac{@lapse}{\text{categories}}",
    )
    return [prior, likelihood, *([keeping] if model.keeps_rule else []), average]


def _decision_bound(model: Any) -> list[Step]:
    heights = {
        "one": r"u\,x_i+u_0",
        "conjunctive": r"u\,x_i+u_0",
        "linear": r"\sum_i u_i x_i+u_0",
        "quadratic": r"\sum_{i,j} u_{ij} x_i x_j+\sum_i u_i x_i+u_0",
    }
    bound = (
        "A bound lies where h, a function of the features i, is 0. Its numbers u are fitted to a "
        "person's answers, or else chosen to divide the labels as well as they can.",
        f"h(x)={heights[model.form]}",
    )
    if model.form == "conjunctive":
        side = "Category A's corner is on one side of each of two bounds, 1 and 2."
        region = r"\Phi(\pm h_1(x)/@noise)\,\Phi(\pm h_2(x)/@noise)"
    else:
        side = "Category A must be on its own side of its bound with each other category B."
        region = r"\prod_B \Phi(h_{AB}(x)/@noise)"
    words = f"{side} Φ is the chance that noise leaves the object x there."
    return [bound, (words, f"S_A(x)={region}")]


_STEPS: dict[str, Callable[[Any], list[Step]]] = {
    "Prototype": _prototype,
    "Exemplar": _exemplar,
    "DynamicExemplar": _dynamic_exemplar,
    "VaryingAbstraction": _varying_abstraction,
    "Rational": _rational,
    "Dpmm": lambda model: [_JOINING, _MIXED],
    "Hdp": _hdp,
    "Refresh": _refresh,
    "Ppca": lambda model: [_SUBSPACE, _IMAGINING],
    "HdpPpca": _hdp_ppca,
    "Alcove": _alcove,
    "Sustain": _sustain,
    "BayesianRules": _bayesian_rules,
    "DecisionBound": _decision_bound,
}


def sentence(model: Model[Any]) -> str:
    """A user's own model speaks through the first line of its docstring."""
    return SENTENCES.get(type(model).__name__) or (type(model).__doc__ or "").partition("\n")[0]


def steps(model: Model[Any]) -> list[Step]:
    own = _STEPS.get(type(model).__name__)
    return [*(own(model) if own else []), CHOICE]
