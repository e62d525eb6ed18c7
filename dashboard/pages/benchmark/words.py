"""What the page says of the scores. Every sentence is worked out from them."""

import pandas as pd

from catlib.benchmarking import BASELINES, EXPERIMENTS, Results
from catlib.benchmarking.baselines import CHANCE, OTHERS, REPEAT

from .scores import row_title

_BASELINES = {
    CHANCE: "Every answer is equally likely.",
    OTHERS: "How often other people gave that answer to the same stimulus, at the same stage.",
    REPEAT: "The person repeats their last answer to that stimulus, as often as others do.",
}


def about_cell(results: Results, data: str, model: str) -> str:
    if (data, model) not in results.cells:
        return "These results have no score for that model here. Click a cell."
    rows = results.table(key for key in results.cells if key[0] == data).set_index("model")
    row = rows.loc[model]
    if row["failure"]:
        return f"{row_title(model)} has no score here. {row['failure']}"
    units = f"{len(results.samples[data].responses)} {EXPERIMENTS[data].units}"
    words = [
        f"{row_title(model)}: {row['held_out_nats']:.3f} ± {row['error']:.3f} nats, over {units}."
    ]
    others = rows.drop([*BASELINES, model], errors="ignore")["held_out_nats"].dropna()
    if len(others):
        gap, error = results.gap(data, model, rival := others.idxmin())
        side = f"{abs(gap):.3f} ± {error:.3f} {'behind' if gap > 0 else 'ahead of'}"
        words += [f"That is {side if round(gap, 3) else 'level with'} {row_title(rival)}."]
    words += [_BASELINES.get(model, "")]
    if model not in BASELINES and pd.isna(row["shows_effect"]):
        words += ["It learns nothing, but is fitted to each condition. So it gets no verdict."]
    words += ["It also uses each person's earlier answers." if row["sees_answers"] else ""]
    return " ".join(filter(None, words))


def unmet(results: Results, table: pd.DataFrame) -> str:
    """What no model gets."""
    never, apart, beaten = [], [], []
    scored = table.dropna(subset="held_out_nats")
    for data in sorted(set(scored["data"]), key=list(EXPERIMENTS).index):
        rows = scored[scored["data"] == data]
        title, models = EXPERIMENTS[data].title, rows[~rows["model"].isin(BASELINES)]
        claims = [claim for model in models["model"] for claim in results.claims(data, model)]
        missed = [
            f"{text} ({title})"
            for text in results.samples[data].finding.claims
            if not any(claim.holds for claim in claims if claim.statement == text)
        ]
        never += missed
        apart += [] if missed or models["shows_effect"].any() else [title]
        beaten += [title] if rows["held_out_nats"].min() < models["held_out_nats"].min() else []
    sentences = {
        "No model shows these: {}.": "; ".join(never),
        "No model shows the whole effect of {}.": ", ".join(apart),
        "A baseline beats every model on {}.": ", ".join(beaten),
    }
    found = " ".join(form.format(names) for form, names in sentences.items() if names)
    return found or "Some model shows each effect, and some model beats every baseline."
