"""Choose the group among several identifiers. A sample by one of them is too thin to show how the others repeat."""

from collections.abc import Sequence
from dataclasses import replace

import narwhals as nw

from evalreport.reading.columns.draft import Draft
from evalreport.reading.columns.entities import candidates, least_design_effect, most_alike, rough_errors
from evalreport.reading.columns.same_rows import comes_once_in_each_copy
from evalreport.reading.columns.spec import Decision
from evalreport.reading.reduction.sample import Sample
from evalreport.reading.sources.arrow import to_numpy
from evalreport.reading.sources.lazy import LazyTable, without_places

FEW_VALUES = 1000
"""Any sample holds each of so few many times, while drawing one whole could fill the memory."""
_WEIGHED = ("truth", "model", "repeat")
"""The roles that bear on the choice."""


def with_group(lazy: LazyTable, sample: Sample) -> Sample:
    """Weigh the columns that could be the group, unless the user has said which is."""
    (draft,) = sample.opened.drafts
    if draft.settings.group is not None:
        return sample
    roles = {role: title for role, title in draft.spec.roles.items() if role != "group"}
    names = list(candidates(replace(draft, spec=replace(draft.spec, roles=roles))))
    if len(names) > 1 and (group := _choose(lazy, draft, names, 2 * len(draft.table))):
        return replace(sample, opened=sample.find_again({"group": group}))
    return sample if "group" in draft.spec.roles else replace(sample, unrepeated=next(iter(names), None))


def _choose(lazy: LazyTable, draft: Draft, names: Sequence[str], rows: int) -> Decision | None:
    """Draw so many rows together: some at random, and for each identifier all those of some of its values."""
    hashes = {name: f"hash{place}" for place, name in enumerate(names) if draft.table.count_distinct(name) > FEW_VALUES}
    rate = min(rows / lazy.size / (len(hashes) + 1), 1)
    titles = [*names, *draft.spec.models[0].used, *(own for role, own in draft.spec.roles.items() if role in _WEIGHED)]
    frame = lazy.frame.select(list(dict.fromkeys(map(lazy.stored, titles))))
    stored, frame = frame.columns, lazy.with_chance(frame, "chance", draft.settings.seed)
    for name, own in hashes.items():
        frame = lazy.with_hash(frame.with_columns(lazy.column(name).alias(f"of_{own}")), own, f"of_{own}")
    draws = {own: (nw.col(own) < rate) & ~nw.col(f"of_{own}").is_null() for own in hashes.values()}
    frame = frame.select(*stored, chance=nw.col("chance") < rate, **draws)
    wanted = frame.filter(nw.any_horizontal("chance", *draws, ignore_nulls=False))
    found = lazy.collect(wanted, "weighing the identifiers", 3 * rows)

    def part(mark: str) -> Draft:
        return replace(draft, table=without_places(lazy.as_table(found.filter(found[mark]).select(stored))))

    at_random, effects = part("chance"), {}
    errors = list(rough_errors(at_random))
    for name in names:
        is_thin = name in hashes and 2 * at_random.table.count_distinct(name) > len(at_random.table)
        if is_thin and to_numpy(found[hashes[name]], bool).any():
            if not comes_once_in_each_copy(whole := part(hashes[name]), name):
                effect, groups = least_design_effect(whole, name, rough_errors(whole))
                effects[name] = effect, round(groups / rate)
        else:  # A row has only that share of its group beside it here. Scaling up would magnify a chance excess too.
            effect, groups = least_design_effect(at_random, name, errors, risk=1e-4)
            effects[name] = 1 + (effect - 1) / rate, groups
    return most_alike(list(effects), effects.__getitem__)
