"""The first five steps: objects as points, a prototype, exemplars, and where those two disagree."""

from dataclasses import dataclass
from typing import Any

import numpy as np

import catlib
from catlib.arrays import Array
from catlib.settings import Settings, number, option

from ...widgets.bridge import Plot, Pointer
from .scene import NAMELESS, NAMES, PROBES, Item, Link, Scene
from .step import Step, prediction

#: The size and colour of five daxes, and then of five wugs.
OBJECTS = np.array(
    [
        *[(0.08, 0.42), (0.22, 0.62), (0.36, 0.10), (0.52, 0.46), (0.55, 0.22)],
        *[(0.50, 0.90), (0.58, 0.66), (0.78, 0.97), (0.88, 0.48), (0.97, 0.76)],
    ]
)
CODES = np.repeat([0, 1], 5)
SPECIFICITY = 4.0
_STUDIED = [Item(point, code) for point, code in zip(OBJECTS, CODES, strict=True)]
_EXEMPLAR = catlib.Exemplar(specificity=SPECIFICITY, metric=2)
_PROTOTYPE = catlib.Prototype(specificity=SPECIFICITY, metric=2)


class SceneStep(Step[Any, Any]):
    caption = ""

    def figure(self) -> Plot:
        self.scene = Scene(self.caption)
        return self.scene.plot


@dataclass(frozen=True, kw_only=True)
class Sorting(Settings):
    arranged: float = number(0.0, "From a shelf to a map.", label="Arrange them", high=1)


class Objects(SceneStep):
    slug = "objects"
    title = "Objects"
    question = "How do people learn what to call things?"
    hint = "This story takes about five minutes. The objects and their names are made up."
    story = (
        "Someone shows you ten objects. They call five of them daxes, and five wugs. What do you "
        "learn, that lets you name an object which you have never seen?"
    )
    caption = "Ten objects"
    state_type, knob = Sorting, "arranged"

    def compute(self, state: Sorting) -> Array:
        row, column = np.divmod(np.random.default_rng(3).permutation(len(OBJECTS)), 5)
        shelf = np.column_stack([0.14 + 0.18 * column, 0.4 + 0.2 * row])
        return shelf + state.arranged * (OBJECTS - shelf)

    def show(self, state: Sorting, result: Array, revealed: bool) -> str:
        self.scene.show([item._replace(at=at) for item, at in zip(_STUDIED, result, strict=True)])
        # On the shelf a place means nothing, so the axes come in with the map.
        for axis in self.scene.figure.axis:
            axis.update(major_label_text_alpha=state.arranged, axis_label_text_alpha=state.arranged)
        if state.arranged < 0.9:
            return "They differ only in size and colour. Drag the slider to arrange them by those."
        return (
            "Each object is now a point on a map, and objects that look alike lie close together. "
            "On the other pages, every dot stands for one such object."
        )


@dataclass(frozen=True, kw_only=True)
class Typical(Settings):
    guess: str = prediction(
        "Predict: which is the more typical dax?",
        {"studied": "The studied one", "new": "The new one"},
    )


class Prototypes(SceneStep):
    slug = "prototype"
    title = "Prototype"
    question = "Do you keep the average?"
    hint = "Posner & Keele (1968) put this question to people, with patterns of dots."
    story = (
        "One idea is that you keep only the average of each category: its prototype. The nearer "
        "an object lies to the prototype, the more typical it seems."
    )
    caption = "A learner who keeps only the average"
    state_type = Typical

    def compute(self, state: Typical) -> tuple[Array, Array]:
        learner = _PROTOTYPE.learn(OBJECTS, CODES)
        return learner.stored.centers, np.exp(learner.log_similarity([*OBJECTS, *PROBES]))

    def show(self, state: Typical, result: tuple[Array, Array], revealed: bool) -> str:
        centers, typicality = result
        items = list(_STUDIED)
        self.scene.shade(typicality[len(OBJECTS) :] if revealed else None)
        if not revealed:
            items[1] = items[1]._replace(caption="studied")
            self.scene.show([*items, Item(centers[0], NAMELESS, "new")])
            return ""
        own = typicality[np.arange(len(OBJECTS)), CODES]
        items = [
            item._replace(caption=f"{each:.0%}") for item, each in zip(items, own, strict=True)
        ]
        items += [
            Item(center, code, "prototype", real=False) for code, center in enumerate(centers)
        ]
        self.scene.show(items)
        return (
            "The new one is the prototype itself, so this learner finds it the best dax of all. "
            f"The studied one is only {own[1]:.0%} as typical. People, too, readily name a "
            "prototype that they have never seen."
        )


@dataclass(frozen=True, kw_only=True)
class Memory(Settings):
    specificity: float = number(
        9.0, "How fast similarity fades with distance.", label="Sharpness", low=2, high=30, log=True
    )


class Examples(SceneStep):
    slug = "exemplars"
    title = "Exemplars"
    question = "Or do you keep every example?"
    hint = "This is Nosofsky's (1986) model. On other pages its sharpness is called specificity."
    story = (
        "The rival idea is that you keep every example, or exemplar, and no average. Each casts a "
        "glow over the objects that resemble it, and the glows of one category add up."
    )
    caption = "A learner who keeps every example"
    state_type, knob = Memory, "specificity"

    def compute(self, state: Memory) -> Array:
        learner = _EXEMPLAR.replace(specificity=state.specificity).learn(OBJECTS, CODES)
        return np.exp(learner.log_similarity(PROBES))

    def show(self, state: Memory, result: Array, revealed: bool) -> str:
        self.scene.shade(result / result.max())
        self.scene.show(_STUDIED)
        return "A sharp memory keeps the glows apart. A blurred one merges them into one."


@dataclass(frozen=True, kw_only=True)
class Probe(Settings):
    size: float = number(0.76, "The new object's size.", high=1)
    colour: float = number(0.26, "The new object's colour.", high=1)


class Sum(SceneStep):
    slug = "sum"
    title = "The sum"
    question = "Is this new object a dax or a wug?"
    hint = "Similarity is 1 for an object and itself, and falls steeply with distance."
    story = (
        "The diamond holds a new object, called a probe. Drag it about. The learner compares it "
        "with every example, and adds up its similarity to each category."
    )
    caption = "The probe's similarity to each example"
    state_type = Probe

    def figure(self) -> Plot:
        plot = super().figure()
        plot.on_pointer(self._move)
        return plot

    def _move(self, pointer: Pointer) -> None:
        size, colour = np.clip([pointer.x, pointer.y], 0, 1).round(2).tolist()
        self.set(size=size, colour=colour)

    def compute(self, state: Probe) -> tuple[Array, Array]:
        probe = np.array([[state.size, state.colour]])
        similarities = np.exp(_EXEMPLAR.pairwise_log_similarity(probe, OBJECTS))[0]
        return similarities, _EXEMPLAR.learn(OBJECTS, CODES).predict_proba(probe)[0]

    def show(self, state: Probe, result: tuple[Array, Array], revealed: bool) -> str:
        (similarities, chances), probe = result, (state.size, state.colour)
        pairs = list(zip(_STUDIED, similarities.tolist(), strict=True))
        self.scene.show(
            [
                *(item._replace(caption=f"{each:.2f}") for item, each in pairs),
                Item(probe, NAMELESS),
            ],
            [Link(probe, item.point, item.code, each) for item, each in pairs],
        )
        sums = np.bincount(CODES, similarities)
        lines = [
            f"{name}: {' + '.join(f'{each:.2f}' for each in similarities[code == CODES])} ≈ "
            f"{sums[code]:.2f}"
            for code, name in enumerate(NAMES)
        ]
        best = int(chances.argmax())
        share = f"{sums[best]:.2f} ÷ ({sums[0]:.2f} + {sums[1]:.2f})"
        return "\n".join([*lines, f"Chance of “{NAMES[best]}”: {share} ≈ {chances[best]:.0%}"])


#: A wug that looks like a dax, and a new object beside it.
ODD_ONE, NEIGHBOUR = (0.02, 0.0), (0.02, 0.17)


@dataclass(frozen=True, kw_only=True)
class Rivals(Settings):
    guess: str = prediction("What would you call the new object?", {"dax": "A dax", "wug": "A wug"})
    learner: str = option(
        "prototype",
        {"prototype": "keeps the average", "exemplar": "keeps every example"},
        "Whose choices colour the map.",
        label="Show a learner who",
    )


class Clash(SceneStep):
    slug = "clash"
    title = "A clash"
    question = "How could you tell which kind of learner you are?"
    hint = (
        "Experiments are built around odd members. Early in learning people often miss them, "
        "and later they get them right (Smith & Minda, 1998)."
    )
    story = (
        "The two ideas mostly agree. But now you meet an odd wug, far from the other wugs, as a "
        "penguin is from other birds. A new object lies beside it."
    )
    caption = "One exception"
    state_type, knob = Rivals, "learner"

    def compute(self, state: Rivals) -> dict[str, Array]:
        models: dict[str, Any] = {"prototype": _PROTOTYPE, "exemplar": _EXEMPLAR}
        return {
            name: model.replace(specificity=16)
            .learn([*OBJECTS, ODD_ONE], [*CODES, 1])
            .predict_proba([NEIGHBOUR, *PROBES])
            for name, model in models.items()
        }

    def show(self, state: Rivals, result: dict[str, Array], revealed: bool) -> str:
        self.scene.shade((2 * result[state.learner][1:] - 1).clip(0) if revealed else None)
        self.scene.show([*_STUDIED, Item(ODD_ONE, 1), Item(NEIGHBOUR, NAMELESS, "new")])
        says = {
            name: f"“{NAMES[chances[0].argmax()]}” {chances[0].max():.0%} of the time"
            for name, chances in result.items()
        }
        return (
            f"A learner who keeps the average says {says['prototype']}, since the odd one is lost "
            f"in it. One who keeps every example says {says['exemplar']}."
        )
