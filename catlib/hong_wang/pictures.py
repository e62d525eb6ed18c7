"""Categories of photographs. A network cannot draw, so a point is shown by its nearest picture."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from ..arrays import Seed
from ..core.jobs import LongCall, Steps
from ..core.model import Model
from ..data import datasets
from ..data.pictures import Pictures, read_pictures
from ..models.ppca import Ppca

STEPS, GENERATED = 5, 9
_CLASSES = {"I": "igneous", "M": "metamorphic", "S": "sedimentary"}


@LongCall
def rocks(network: bool = False, download: bool = True) -> Steps[Any]:
    """The 120 rocks of `datasets.sanders2018` as `Pictures`, in three classes of 40.

    Their features are people's eight dimensions, or with `network` those of `read_pictures`.
    """
    data = datasets.sanders2018(download)
    stimuli = data.stimuli
    if network:
        job = read_pictures.job(data.pictures(download), download=download, progress=False)
        yield from ((None, job.share) for _ in job if job.share < 1)
        stimuli = job.result().stimuli
    parts = (name.split("_") for name in data.names)
    yield Pictures.of([f"{_CLASSES[c]}/{kind} {n}" for c, kind, n, _ in parts], stimuli), 1.0


def nearest_pictures(
    pictures: Pictures, rank: int = 3, reach: float = 2.0, rng: Seed = None
) -> pd.DataFrame:
    """What `Ppca` learns of each category, with each point as the member that is nearest to it.

    A row has the `category`, the `point` ("prototype", "component 1" and so on, or "generated"),
    its `score` on a component, from -`reach` to `reach` deviations, and the `picture`.
    """
    labels = np.full(len(pictures), "all") if pictures.labels is None else pictures.labels
    known = pd.notna(labels)
    learner: Any = Ppca(rank=rank).learn(pictures.stimuli[known], labels[known], rng=rng)
    scores, rows = np.linspace(-reach, reach, STEPS), []
    learned = learner.categories, learner.means, learner.components, learner.generate(GENERATED)
    for category, mean, components, generated in zip(*learned, strict=True):
        points = [("prototype", np.nan, mean)]
        for number, component in enumerate(components[components.any(axis=1)], 1):
            points += [(f"component {number}", x, mean + x * component) for x in scores]
        points += [("generated", np.nan, each) for each in generated]
        members = labels == category
        nearest = cdist([each[2] for each in points], pictures.stimuli[members]).argmin(axis=1)
        names = pictures.names[members][nearest]
        rows += [(category, *each[:2], name) for each, name in zip(points, names, strict=True)]
    return pd.DataFrame(rows, columns=["category", "point", "score", "picture"])


def sort_pictures(pictures: Pictures, taught: Mapping[str, Any], model: Model[Any]) -> pd.DataFrame:
    """Teach a model the categories of a few pictures, {name: category}, and have it sort the rest.

    The `lead` is the log similarity to a picture's `category`, less that to the next best if there
    is one. In each category the `taught` pictures come first, and then the rest by their lead.
    """
    table = pd.DataFrame({"picture": pictures.names, "taught": np.isin(pictures.names, [*taught])})
    for name in taught.keys() - set(pictures.names):
        raise ValueError(f"There is no picture {name!r}.")
    if not taught:
        return table.assign(category="", lead=0.0)
    labels = [taught[name] for name in pictures.names[table["taught"]]]
    learner = model.learn(pictures.stimuli[table["taught"]], labels, rng=0)
    similarity = learner.log_similarity(pictures.stimuli)
    table["category"] = np.array(learner.categories, object)[similarity.argmax(axis=1)]
    table.loc[table["taught"], "category"] = labels
    ranked = np.sort(similarity, axis=1)
    table["lead"] = ranked[:, -1] - (ranked[:, -2] if ranked.shape[1] > 1 else 0)
    return table.sort_values(["category", "taught", "lead"], ascending=[True, False, False])
