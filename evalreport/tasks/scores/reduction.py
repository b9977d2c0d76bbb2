"""What an engine must keep of per-item scores."""

import numpy as np

from evalreport.errors import quote
from evalreport.reading.reduction.fields import Fields
from evalreport.reading.reduction.grid import joint
from evalreport.reading.reduction.needs import STRETCHED, Amount, Needs, side_of, spread_of, stretched
from evalreport.reading.values.numbers import kind_of
from evalreport.tasks.scores.vocabulary import is_prompt

FEW_LEVELS = 12


def needs(fields: Fields) -> Needs:
    """Keep a value of few levels exact. Bin any other, the first of each model most finely, and match its sums."""
    table, spec = fields.draft.table, fields.draft.spec
    item = spec.roles.get("id")
    places = [table.distinct(spec.roles[role])[0] for role in ("id", "split", "fold") if role in spec.roles]
    if item and joint(places, len(table)).max() + 1 < len(table):
        raise fields.lazy.refusal(
            f"the samples of one {quote(item)} are not joined", "Average each item's samples in the engine first."
        )
    keys, amounts = [], []
    for model in spec.models:
        for place, title in enumerate(model.scores):
            if kind_of(table, title) == "text" or table.count_distinct(title) <= FEW_LEVELS:
                fields.label(title)
                continue
            value = fields.drawn(title)[0]
            sampled = fields.finite(value)
            centre, spread = float(np.median(sampled)), spread_of(sampled)
            scaled = (value - centre) * (1 / spread)
            keys.append(side_of(value, [0.0]))
            position, coarseness = stretched(fields, value, centre, spread), 8 if place else 1
            amounts.append(
                Amount(position=position, coarseness=coarseness, totals=(scaled, scaled * scaled), extremes=value)
            )
    return Needs(keys=tuple(keys), amounts=tuple(amounts), scale=STRETCHED, names_rows=not is_prompt(item or ""))
