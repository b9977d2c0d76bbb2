"""The last rule: columns that look as if they had a role, and were given none, are named."""

import re

from evalreport.formatting import series, shorten
from evalreport.reading.columns.draft import Draft
from evalreport.reading.columns.spec import Decision
from evalreport.reading.columns.vocabulary import is_prediction, meaning, names_a_model, role_of
from evalreport.reading.sources.notation import squash, words
from evalreport.reading.values.numbers import starts_with_shares
from evalreport.results import Choice

_WEIGHT = re.compile(r"(\w+ )?(weights?|wts?|wgts?)|w|exposure")
_SPLIT = re.compile(r"(is |in )?(train|training|test|holdout|valid|validation)( set| flag)?")


def name_lookalikes(draft: Draft) -> Decision:
    """List them by what they look like, with the flag that would use them."""
    spec = draft.spec
    spares = {name for model in spec.models for spare in model.spares for name in spare.used if "model" in spec.roles}
    found: dict[tuple[str, str], list[str]] = {}
    for name in draft.unclaimed:
        if name not in spares and name not in spec.slices.values() and (look := looks_like(draft, name)):
            found.setdefault(look, []).append(shorten(name, 40))
    notes = (
        Choice(subject="Not used", value=series(names), reason=f"may be {kind}", flag=flag)
        for (kind, flag), names in found.items()
    )
    return Decision(None, notes=tuple(notes))


def looks_like(draft: Draft, name: str) -> tuple[str, str] | None:
    """Say what a column may be, and give the flag that would use it."""
    said, spaced, role = meaning(name), " ".join(words(name)), role_of(name)
    if name in draft.table.repeated:
        return None
    if "truth" in draft.spec.roles and not role:
        if said.kind == "score" and (is_prediction(name) or starts_with_shares(draft.table, name)):
            return "scores", "--y-score or --proba"
        if is_prediction(name) or squash(name) == "label" or names_a_model(name):
            return "predictions", "--y-pred"
    if _WEIGHT.fullmatch(spaced):
        role = "weight"
    if _SPLIT.fullmatch(spaced):
        return "a split, once its values are train and test", "--split"
    # An empty flag says that the user knows.
    if role in ("weight", "split", "fold", "repeat") and getattr(draft.settings, role) is None:
        return f"a {role}", f"--{role}"
    return None
